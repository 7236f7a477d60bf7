"""Boxes, the camera, footprints, paths, and the definition of risk."""
