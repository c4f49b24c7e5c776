# Recurrent MAPPO in silence: each seat remembers its earlier decisions.
steps: 9_000_000
game: {version: private, num_players: 3, signals: 0}
multi_agent: {critic: state, memory: gru}
evaluation: {every: 1_000_000}
