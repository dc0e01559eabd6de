"""Accounts and tokens for agents that push their questions."""
