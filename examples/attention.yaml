steps: 500_000
game: {pack: guardroom}
network:
  module: {name: "examples.attention:Attention", arguments: {width: 32}}
  policy: [64]
  value: [64]
ppo: {num_envs: 128, rollout_steps: 32, batch_size: 1024}
evaluation: {every: 100_000}
