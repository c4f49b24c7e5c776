format: 1
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 1024, epochs: 1}
evaluation: {every: 4096, episodes: 50, judge: none}
precision: float32
steps: 32768
game: {pack: guardroom}
network: {module: {name: "own_code:Narrow", arguments: {width: 4}}, policy: [4], value: [4]}
callbacks: ["own_code:Quiet"]
