"""Which rows of a text file or a sheet are the table. The rules see cells, never bytes."""
