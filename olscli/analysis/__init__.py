"""One module a question. Each runs passes over the data and returns results; none prints."""
