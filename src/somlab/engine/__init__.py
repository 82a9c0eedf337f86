"""Arrays in, arrays out: grids, metrics, schedules, searches and learning rules."""
