"""Results to text and pictures. No statistics."""
