"""Gridded fields from xarray: each time step is a row, and each cell of the grid a column."""
