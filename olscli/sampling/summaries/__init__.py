"""What `describe` says of many columns at once. Each summary merges with that of other rows."""
