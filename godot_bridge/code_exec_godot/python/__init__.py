"""Python as a language of Godot: it runs in the companion, on proxies of engine objects."""
