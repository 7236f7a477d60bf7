"""A world that can be stepped, and a detector that watches it."""
