"""What the page asks of Python, and the local server that answers it."""
