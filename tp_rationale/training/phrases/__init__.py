"""Training phrase players: the members, their weights, the game and the budget."""
