"""From tubes to a speed limit."""
