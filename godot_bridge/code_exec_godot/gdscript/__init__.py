"""GDScript as a language: snippets become guarded scripts here, and Godot compiles those."""
