"""A `Sheet` of raw cells to a typed `Table`."""
