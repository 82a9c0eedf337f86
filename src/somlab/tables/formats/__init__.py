"""One reader a file format. Each returns a `Sheet`."""
