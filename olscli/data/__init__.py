"""Files to numeric blocks. The only package that uses polars."""
