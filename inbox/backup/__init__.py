"""Backs up, restores, and moves data between databases. docs/how-to/backup.md gives the format."""
