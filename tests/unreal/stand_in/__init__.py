"""A stand-in for the Unreal editor, which cannot be had for tests. `main.py` is its program.

Every public name of its `unreal` module is checked against the real API. It copies the editor's
hostile habits as its source shows them, and simplifies only geometry: an attached actor follows
its parent's location, but not its rotation or scale.
"""
