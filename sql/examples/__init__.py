"""Example queries for analysts."""
