format: 1
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
game: {version: v1, pack: guardroom}
network: {policy: [2]}
algorithm: {name: "own_code:Greedy", arguments: {num_envs: 256, learning_rate: 3e-3}}
