"""Example graphs, one for each common way of asking a person. None needs a key or a network."""
