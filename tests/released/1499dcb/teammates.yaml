format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: private, pack: guardroom, signals: 2}
network: {shared: [2], policy: [], value: []}
ppo: {num_envs: 32, rollout_steps: 8, batch_size: 128, epochs: 1, learning_rate: {start: 1e-2, end: 0}}
teammates: {policies: [heuristic, random], seat: any, draw: each}
