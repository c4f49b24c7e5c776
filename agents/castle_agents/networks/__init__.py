"""The one network: its architecture, its NumPy and torch forms, and its weights files."""
