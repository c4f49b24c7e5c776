"""Private teams on solved games: their exact win probability, and the teams that are proven to meet the optimum."""
