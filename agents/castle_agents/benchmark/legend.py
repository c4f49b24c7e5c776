"""What the headings of a benchmark's tables mean. A table prints the lines for the columns that it has."""

RATES = {
    "Luck-adjusted": "the same figure with the luck of the dice and cards subtracted, which narrows its interval.",
    "Fewer games": "the plain figure would need this many times as many games for an interval as narrow.",
    "Mean depth": "the number of cards that the party cleared, on average.",
    "Cut short": "the games that reached the step limit. They count as not won.",
}
POINTS_OVER = "the win rate minus the baseline's on the same games, in percentage points."
REGRET = {
    "Optimum": "the win rate of perfect play.",
    "Ceiling": "the win rate of the best play with nothing hidden, as the judge values it.",
    "Regret": "the points lost by not taking the best action. The columns after it split it by kind of decision.",
    "Gap": "the points lost against that ceiling. The columns after it split it by kind of decision.",
    "Resting": "who sits out a round of a fight.",
    "Giving": "who carries, eats or gives up which item.",
    "Using": "whether to spend an item on a roll or a blow.",
    "Choosing": "which option of a card to take, and who steps forward.",
    "Turning": "who turns the next card.",
}
MISTAKES = {
    "Points a game": "the win probability that these decisions cost in an average game, in percentage points.",
    "Times a game": "how often it happens in an average game.",
    "Example": "the game and step of the clearest case.",
}
HABITS = {
    "Decisions": "the team's decisions in an average game.",
    "Uses": "items used or eaten.",
}
CHANNEL = {
    "Intact": "the win rate when each seat hears the symbols that the others show.",
    "Muted": "the win rate when no seat hears the others' symbols.",
    "Shuffled": "the win rate when each seat hears random symbols in place of the others'.",
    "Permuted": "the win rate when the symbols are relabelled in each game.",
    "Difference": "the second win rate minus the first, in points. A team that needs its symbols is below zero.",
    "Luck-adjusted": RATES["Luck-adjusted"],
}
SYMBOLS = {
    "Shown": "the symbol's share of all that were shown.",
    "Health": "the mean health of a prisoner who shows it.",
    "Over usual": "that health minus the mean of all prisoners at the same point in the castle.",
    "Items": "the mean number of items that such a prisoner holds.",
    "Bits of health": "how much it tells a listener about that prisoner's health. Zero is nothing.",
    "Bits of hands": "how much it tells about their number of items, and whether they hold food or a ward.",
}
PARTNERS = {
    "Score": "the win rate as a share of the best response's. Over several teams, it is the mean of those shares.",
    "Best response": "the most that any policy is known to win beside that team, when it knows the team's code.",
    "Early": "in the first third of the castle. A policy that learns its partners' code gains on others later on.",
}
