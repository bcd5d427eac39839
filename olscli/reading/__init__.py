"""Files to typed batches."""
