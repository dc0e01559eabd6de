"""Copies the questions that deployments are waiting on into the database."""
