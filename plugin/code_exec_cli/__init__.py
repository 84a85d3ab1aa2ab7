"""The command line, the MCP server, the built-in host and the companion's entry point."""
