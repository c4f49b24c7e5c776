"""People and policies at one table: in the terminal, in a browser, or watched in a window."""
