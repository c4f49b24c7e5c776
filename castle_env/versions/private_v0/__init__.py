"""The private game: a layer over the engine that changes what a seat sees and how the team decides."""
