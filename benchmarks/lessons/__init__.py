"""How many of the reference lessons `darwin harvest` finds in real transcripts, and for how many tokens."""
