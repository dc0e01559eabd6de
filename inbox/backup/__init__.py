"""Backs up, restores, and moves data between databases. docs/backup.md gives the format."""
