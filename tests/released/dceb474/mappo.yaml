format: 1
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 1024, epochs: 1}
evaluation: {every: 4096, episodes: 50, judge: none}
precision: float32
steps: 16384
game: {version: private, pack: guardroom, signals: 2}
multi_agent: {critic: state, memory: gru, memory_size: 4}
network: {policy: [4, 4], value: [4]}
