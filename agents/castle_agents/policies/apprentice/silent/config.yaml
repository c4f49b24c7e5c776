# The silent twin of `private/apprentice`, which `--signals 0` picks. It learns from as many games.
extends: private/apprentice
steps: 4_000_000  # no step goes on signals

game:
  signals: 0

network:
  speaker: null

evaluation:
  every: 4_000_000
