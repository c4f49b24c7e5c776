"""What a seat of `dark_castle_v1` sees: all that v0 shows, and then all else that the best play can depend on."""
