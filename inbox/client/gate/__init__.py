"""An MCP server that puts the tools of another behind the inbox. See docs/mcp.md."""
