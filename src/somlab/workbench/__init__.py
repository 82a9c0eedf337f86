"""`somlab open`: the whole job in a browser, on the stages of `map_table` and the views of the report."""
