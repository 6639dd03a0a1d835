"""Training word players: the classifier, the generator's start, the game and the budget."""
