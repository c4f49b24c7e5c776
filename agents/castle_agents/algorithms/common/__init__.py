"""What several algorithms share: config sections, the torch network, and varied packs."""
