"""What reads positions: playouts, search, the solver and the expert."""
