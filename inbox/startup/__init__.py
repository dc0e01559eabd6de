"""What a process checks and locks before it serves."""
