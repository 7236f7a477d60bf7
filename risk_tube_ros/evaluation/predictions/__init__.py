"""Any method's tubes, from JSON Lines, measured as our own are."""
