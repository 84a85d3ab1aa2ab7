"""What runs have changed, as plain data, and taking any of it back.

A host only reads and writes state (`state.py`). Order, conflicts and net changes are worked out
here, the same for every host.
"""
