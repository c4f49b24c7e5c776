"""All of the game's wording: cards and items, events, and decisions."""
