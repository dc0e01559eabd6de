"""For agents that push their questions to an inbox."""
