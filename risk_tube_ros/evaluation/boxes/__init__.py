"""How well a detector's boxes hold their objects."""
