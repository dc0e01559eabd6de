"""Runs sync passes and delivery errands, each in a thread of its own."""
