"""What a seat of `dark_castle_private_v0` sees. It is released, and frozen."""
