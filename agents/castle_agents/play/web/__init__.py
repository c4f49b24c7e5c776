"""A session in a browser."""
