"""The mathematics, on numpy arrays. No input or output."""
