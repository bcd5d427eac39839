"""A document in each file format. An exporter supplies only syntax, and users' text stays text."""
