# Recurrent MAPPO with four symbols to agree on.
steps: 10_000_000
game: {version: private, num_players: 3, signals: 4}
multi_agent: {critic: state, memory: gru}
evaluation: {every: 1_000_000}
