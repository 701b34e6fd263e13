//! HTTP tools, MCP connectors and host functions, with one result type.
