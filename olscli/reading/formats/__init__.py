"""One file for each format that has types of its own."""
