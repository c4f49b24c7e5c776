# Imitates the solver on a team task. Set `game.pack` and `game.signals` for another one.
steps: 400_000
threads: 1

game: {version: private, pack: guardroom, num_players: null, signals: 5}  # the pack's own party plays

network:
  policy: [64, 64]
  speaker: [32]

imitation:
  judge: solver
  num_envs: 1024
  rollout_steps: 4
  buffer_size: 100_000
  batch_size: 512
  # Much is at stake in each decision. With less entropy, a listener settles before the symbols have a meaning.
  entropy: {start: 0.05, end: 3e-4, shape: geometric}
  # The solver's choice hangs on what a seat cannot see, so only the expected cost is left at the end.
  cross_entropy: {start: 0.5, end: 0, until: 0.7}

evaluation:
  every: 400_000
  episodes: 500
  judge: none  # `castle prove` gives the exact figure afterwards
