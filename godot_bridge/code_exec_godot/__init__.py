"""The Godot bridge: the host that runs in the companion process, and the addon that starts it."""
