"""What the agent did with a decision. docs/effects.md says what counts as evidence."""
