"""The games that every algorithm trains on."""
