"""The tools that agents call, and the MCP server that offers them."""
