"""Errors and JSON helpers that every layer uses."""
