# Makes the built-in `apprentice` of the open game, from the weights of `config.yaml`. As it stands, it goes on from the
# shipped ones. The generated packs are what carries over to other cards.
start_from: apprentice
steps: 16_000_000

game:
  pack: [standard, standard, "generated:train", "generated:train", "generated:train"]
  num_players: [1, 2, 3, 4]

imitation:
  judge: expert
  num_envs: 1024
  rollout_steps: 16
  buffer_size: 1_500_000
  batch_size: 2048
  learning_rate: {start: 4e-3, end: 0, after: 0.05}
  entropy: {start: 1.5e-3, end: 3e-4, shape: geometric}
  cross_entropy: {start: 0.7, end: 0.2}

evaluation:
  every: 4_000_000
  pack: "generated:900000-900099"
  keep: last
