# Imitates the solver on any solved task: `castle train imitate_task --set game.pack=spoils`.
extends: imitate
steps: 1_000_000

game:
  pack: guardroom
  num_players: null  # the pack's own party plays

imitation:
  judge: solver
  entropy: {start: 3e-3, end: 1e-4, shape: geometric}

evaluation:
  every: 1_000_000
