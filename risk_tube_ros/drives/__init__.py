"""Recorded drives, in every form that users bring."""
