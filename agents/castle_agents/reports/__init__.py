"""Tables and plots, written once for every command and page."""
