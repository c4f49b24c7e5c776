# VDN in silence: the team's Q-value is the sum of its seats'.
game: {version: private, num_players: 3, signals: 0}
vdn: {mixer: sum}
