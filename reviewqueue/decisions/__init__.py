"""Deciding: by one person, in bulk, or by a policy's timer."""
