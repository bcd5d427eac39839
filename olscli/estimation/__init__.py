"""Blocks to a fit: the design's columns, the effects, the solution and its covariance."""
