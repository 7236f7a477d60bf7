"""From windows to tubes, and from tubes to a speed limit."""
