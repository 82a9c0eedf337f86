"""The `somlab` command."""
