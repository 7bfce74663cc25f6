"""Concepts, their is-a links, and the finder of their names in text."""

from ctdb.language.vocabulary.finder import find_condition, find_mentions
from ctdb.language.vocabulary.hierarchy import Concept, ancestors, concept, concepts, synonyms

__all__ = ["Concept", "ancestors", "concept", "concepts", "find_condition", "find_mentions", "synonyms"]
