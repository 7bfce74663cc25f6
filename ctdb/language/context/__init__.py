"""Whether a mention is negated, someone else's, past, hypothetical or uncertain."""

from ctdb.language.context.cues import Cue, Genre, context_of
from ctdb.language.context.reader import read_context

__all__ = ["Cue", "Genre", "context_of", "read_context"]
