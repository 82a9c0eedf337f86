"""Questions whose answers are read from a trace."""
