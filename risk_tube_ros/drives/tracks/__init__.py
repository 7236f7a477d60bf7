"""Labelled drives as a CSV of tracks, seen through a virtual camera on one of them."""
