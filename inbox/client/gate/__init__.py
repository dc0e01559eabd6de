"""An MCP server that puts the tools of another behind the inbox. See docs/how-to/mcp.md."""
