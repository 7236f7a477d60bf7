"""The risk-tube command."""
