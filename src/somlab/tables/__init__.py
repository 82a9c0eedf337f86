"""Reading tables, scaling them, and the built-in data."""
