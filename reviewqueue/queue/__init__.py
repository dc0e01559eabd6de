"""Reads across items: listing, counters, health, metrics and the change feed."""
