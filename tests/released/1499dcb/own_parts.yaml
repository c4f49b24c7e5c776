format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {pack: guardroom}
network: {shared: [2], policy: [], value: []}
ppo: {num_envs: 32, rollout_steps: 8, batch_size: 128, epochs: 1, learning_rate: {start: 1e-2, end: 0}}
curriculum: {extra_health: {start: 4, end: 0}}
env: {kind: pettingzoo, wrappers: ["own_code:Wrapper"]}
losses: {own: {name: "own_code:Loss", weight: {start: 1, end: 0.5}}}
