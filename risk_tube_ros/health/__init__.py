"""One monitor for each assumption, and the status."""
