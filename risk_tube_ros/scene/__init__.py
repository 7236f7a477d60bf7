"""From frames to the windows that the network sees."""
