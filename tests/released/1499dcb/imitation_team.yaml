format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: private, pack: guardroom, signals: 2}
network: {policy: [2], speaker: [2], activation: tanh}
imitation: {num_envs: 32, rollout_steps: 8, batch_size: 128, buffer_size: 512, reuse: 1, optimizer: adam, judge: solver}
