"""What a criterion asks of a patient, as logic over its entities and numeric limits.

Wherever words can be read in two ways, these modules take the reading that rules fewer patients out.

Its records are msgspec Structs: a load makes and copies millions, which takes dataclasses several times as long.
"""

from ctdb.language.requirements.results import Entity, Range, Requirement, Scope
from ctdb.language.requirements.tree import read_requirements

__all__ = ["Entity", "Range", "Requirement", "Scope", "read_requirements"]
