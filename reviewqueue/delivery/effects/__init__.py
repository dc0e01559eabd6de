"""What the agent did with a decision. docs/reference/effects.md says what counts as evidence."""
