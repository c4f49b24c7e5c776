"""One folder for each algorithm, and what they share."""
