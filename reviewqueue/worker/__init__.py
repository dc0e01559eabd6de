"""Runs sync passes and deliveries, each in a thread of its own."""
