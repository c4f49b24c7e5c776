# MAPPO in silence: one critic reads the state.
game: {version: private, num_players: 3, signals: 0}
multi_agent: {critic: state}
