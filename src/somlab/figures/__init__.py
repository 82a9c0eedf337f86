"""Matplotlib figures of a map and of its analysis."""
