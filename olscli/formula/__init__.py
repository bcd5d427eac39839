"""Text to terms and conditions, with one name for each."""
