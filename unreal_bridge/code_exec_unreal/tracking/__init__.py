"""What a run did to the level, and taking it back. Only plain data outlives a call."""
