# MAPPO with four symbols, each of which tells what its seat's secrets add to the critic's value.
game: {version: private, num_players: 3, signals: 4}
multi_agent: {critic: state, signalling: value}
