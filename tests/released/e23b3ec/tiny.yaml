format: 1
steps: 40000
game: {pack: guardroom}
network: {policy: [4], value: [4]}
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 512, epochs: 1}
evaluation: {every: 8000, episodes: 100}
precision: float32
