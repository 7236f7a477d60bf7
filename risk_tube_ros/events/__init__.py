"""The collision alerts of many recordings, as events and as a report."""
