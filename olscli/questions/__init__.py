"""Functions of a fit. Each returns a result, and none prints."""
