"""From tracks to risk scores."""
