"""The internal schema: what serves only the search and the loader."""

from pgvector.sqlalchemy import SPARSEVEC, VECTOR
from sqlalchemy import DateTime, Index, Integer, LargeBinary, Sequence, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, NUMRANGE

from ctdb.store.indexes import DIMENSIONS, INDEXES, MAX_DOCUMENT_ID
from ctdb.store.tables import key, metadata, of_trial, optional, required

__all__ = [
    "batches",
    "document_ids",
    "documents",
    "embeddings",
    "metadata",
    "postings",
    "stop_words",
    "vectors",
    "versions",
]

INTERNAL = "ctdb_internal"

document_ids = Sequence("document_ids", schema=INTERNAL, metadata=metadata, maxvalue=MAX_DOCUMENT_ID)

documents = Table(
    "documents",
    metadata,
    key("id", Integer, "New whenever the trial changes, so that its stale postings match nothing."),
    required("nct_id", Text, "The trial.", of_trial()),
    optional("overall_status", Text, "Copied beside the vector, for filtering."),
    required("sex", Text, "Copied beside the vector, for filtering."),
    required("age_range", NUMRANGE, "Copied beside the vector, for filtering."),
    required("content_hash", LargeBinary, "Tells whether a record has changed."),
    required("reader_version", Text, "The rules that read it."),
    required("main", SPARSEVEC(DIMENSIONS), "BM25 term saturation over the weighted fields."),
    Index("documents_nct_id_idx", "nct_id", unique=True),  # the loader's look-up
    schema=INTERNAL,
    comment="A trial as the default search sees it.",
)

vectors = Table(
    "vectors",
    metadata,
    key("nct_id", Text, "The trial.", of_trial()),
    *(required(name, SPARSEVEC(DIMENSIONS), index.purpose) for name, index in INDEXES.items() if name != "main"),
    schema=INTERNAL,
    comment="A trial's further BM25 vectors.",
)

embeddings = Table(
    "embeddings",
    metadata,
    key("nct_id", Text, "The trial.", of_trial()),
    required("embedding", VECTOR(), "Of unit length. Its size is the model's, so `ctdb embed` makes the index."),
    schema=INTERNAL,
    comment="A trial as the dense run sees it.",
)

batches = Table(
    "batches",
    metadata,
    key("id", Integer, "Order of writing."),
    required("added", Integer, "Documents written."),
    required("removed", Integer, "Documents replaced or removed."),
    required("written_at", DateTime(timezone=True), "When."),
    schema=INTERNAL,
    comment="One transaction of the loader, or all those before the last compaction.",
)

postings = Table(
    "postings",
    metadata,
    key("term", Integer, "The term's hash."),
    key("batch", Integer, "The batch."),
    *(required(f"df_{name}", Integer, "Documents that gained the term, less those that lost it.") for name in INDEXES),
    required("entries", ARRAY(Integer), "Ascending. The top bits hold the saturation in main; the rest, a document."),
    schema=INTERNAL,
    comment="What one batch adds to a term's document frequencies and posting list.",
)

stop_words = Table(
    "stop_words",
    metadata,
    key("word", Text, "In lower case, unstemmed."),
    schema=INTERNAL,
    comment="A word that is not searched for.",
)

versions = Table(
    "versions",
    metadata,
    key("part", Text, "What is versioned: the functions, the vocabulary, the embedding model."),
    required("digest", Text, "A hash of its files, or its name."),
    schema=INTERNAL,
    comment="Which version of a shipped part the database holds.",
)
