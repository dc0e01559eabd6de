"""What people decided, part by part, for testing and teaching an agent."""
