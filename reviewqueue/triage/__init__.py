"""How a team shares a queue. None of it decides anything."""
