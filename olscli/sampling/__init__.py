"""Batches to numeric blocks: which rows count, their labels and their order."""
