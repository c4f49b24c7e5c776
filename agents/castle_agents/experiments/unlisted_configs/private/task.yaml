# MAPPO on a team task, paid the game's own reward. It has the steps and the policy network of `private/task_imitate`.
steps: 400_000
threads: 1

game: {version: private, pack: guardroom, num_players: null, signals: 5}  # the pack's own party plays
multi_agent: {critic: state, signalling: policy, normalize_advantages: steps, separate_optimizers: false}

network:
  policy: [64, 64]
  speaker: [32]
  value: [64]

ppo:
  num_envs: 1024
  rollout_steps: 8
  batch_size: 1024
  epochs: 1
  optimizer: soap
  learning_rate: {start: 8e-3, end: 0}
  entropy: {start: 0.3, end: 0.005, shape: geometric}
  keep: 1
  gae_lambda: 0.8
  value_lambda: null
  value_weight: 5

progress_reward: 0

evaluation:
  every: 400_000
  episodes: 500
  judge: none  # `castle prove` gives the exact figure afterwards
