"""Both games in the forms that other libraries of multi-agent algorithms take."""
