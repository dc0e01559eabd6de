"""Figures about the queue, worked out by the database, and the charts that show them."""
