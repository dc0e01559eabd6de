"""Example graphs, a LangGraph server to run them, and the demo command."""
