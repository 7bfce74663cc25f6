"""SQL functions and queries."""
