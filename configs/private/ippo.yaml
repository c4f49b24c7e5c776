# Independent PPO in silence: each seat's critic reads its own view.
game: {version: private, num_players: 3, signals: 0}
multi_agent: {critic: own}
