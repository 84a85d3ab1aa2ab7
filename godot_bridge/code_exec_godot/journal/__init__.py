"""The values of Godot's objects as the journal stores them: reading, merging and wording."""
