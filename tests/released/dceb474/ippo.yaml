format: 1
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 1024, epochs: 1}
evaluation: {every: 4096, episodes: 50, judge: none}
precision: float32
steps: 16384
game: {pack: guardroom}
multi_agent: {critic: own, networks: per_seat}
network: {policy: [3], value: [2], activation: tanh}
