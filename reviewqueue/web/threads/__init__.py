"""Draws a thread's state and checkpoints as HTML."""
