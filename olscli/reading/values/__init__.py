"""What a cell of text means: a number, a date, a label or nothing."""
