"""The ego's motion, and its predicted path."""
