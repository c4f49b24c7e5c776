# For a team task, taught by the solver: `castle train private/task_imitate --set game.pack=chain_gang --set game.signals=6`.
format: 1
seed: 0
steps: 500_000
threads: 1

game: {version: private, pack: guardroom, num_players: null, signals: 5}  # the pack's own party plays

network:
  policy: [64, 64]
  speaker: [32]

imitation:
  judge: solver
  num_envs: 512
  buffer_size: 100_000
  batch_size: 512
  # The solver's choice hangs on what a seat cannot see, so only the expected cost is left at the end.
  cross_entropy: {start: 0.5, end: 0, until: 0.7}

evaluation:
  every: 500_000
  episodes: 1000
