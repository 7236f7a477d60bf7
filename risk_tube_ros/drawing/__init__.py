"""Pictures and videos of tubes."""
