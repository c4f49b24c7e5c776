"""Card packs: YAML, to checked cards, to the flat tables that the engine reads."""
