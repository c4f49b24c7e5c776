format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: v1, num_players: [2, 3]}
network: {shared: [2], policy: [], value: []}
ppo: {num_envs: 32, rollout_steps: 8, batch_size: 128, epochs: 1, learning_rate: {start: 1e-2, end: 0}, keep: 0.5}
progress_reward: {start: 2, end: 0, until: 0.9}
variation: {share: 0.5, invent: 0.7, renew_every: 1}
