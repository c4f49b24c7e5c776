# MAPPO in silence: one critic reads the state. Given symbols, it learns them by the policy gradient.
game: {version: private, num_players: 3, signals: 0}
multi_agent: {critic: state, signalling: policy}
