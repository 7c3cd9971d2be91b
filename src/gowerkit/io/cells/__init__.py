"""Between the text of a cell and its value."""
