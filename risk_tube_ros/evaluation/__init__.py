"""Calibration, metrics and reports on labelled drives."""
