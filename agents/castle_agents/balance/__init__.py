"""`castle balance`: how hard a pack is, and which of its cards make it so."""
