"""Each part yields the rows of one table."""
