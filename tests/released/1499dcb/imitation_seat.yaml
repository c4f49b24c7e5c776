format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: private}
network: {shared: [2], memory: 2, policy: [], activation: tanh}
imitation: {num_envs: 32, rollout_steps: 8, batch_size: 128, buffer_size: 512, reuse: 1, optimizer: adam, judge: expert}
teammates: {policies: [partners/train], seat: any}
