"""The command line: options in, text out, errors to exit statuses."""
