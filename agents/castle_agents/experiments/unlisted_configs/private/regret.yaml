# Recurrent MAPPO with four symbols, paid minus the expert's regret in place of the escape. Taught by a judge.
steps: 3_000_000

game: {version: private, num_players: 3, signals: 4}
multi_agent: {critic: state}

reward: regret

network:
  memory: 64
  policy: [128, 128]
  value: [64, 64]

ppo:
  num_envs: 256
  rollout_steps: 32
  batch_size: 1024
  epochs: 1
  optimizer: soap
  learning_rate: {start: 3e-3, end: 0}
  entropy: {start: 0.05, end: 0.003, shape: geometric}
  gamma: 0.6    # the judge has looked ahead already; this much gives a symbol credit for the decision after it
  gae_lambda: 0.5
  value_weight: 1

evaluation:
  every: 500_000
  episodes: 1000
