# The algorithm in reinforce.py, on the smallest solved task. Run it from the folder that holds examples/.
steps: 1_000_000
algorithm:
  name: "examples.reinforce:Reinforce"
  arguments: {num_envs: 256, learning_rate: 3e-3}
game: {pack: guardroom}
network: {policy: [64, 64]}
evaluation: {every: 200_000}
