"""Deciding in Slack: who a member is, an item's message, and what a click does."""
