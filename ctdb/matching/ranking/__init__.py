"""The default run: queries, features and the learned reranker."""
