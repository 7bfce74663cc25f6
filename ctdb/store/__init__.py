"""The tables, the connection and the loader."""
