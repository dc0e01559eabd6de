"""Runs started at an AG-UI endpoint, and the pauses that come from there or are pushed."""
