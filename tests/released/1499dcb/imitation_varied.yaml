format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: v1}
network: {policy: [2]}
imitation: {num_envs: 32, rollout_steps: 8, batch_size: 128, buffer_size: 512, reuse: 1, optimizer: adam, judge: expert, varied_cards: {packs: 2, renew_every: 512}}
