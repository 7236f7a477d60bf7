"""From scores to states that keep a coverage promise."""
