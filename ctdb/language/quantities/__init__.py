"""Numbers in text: the limits of criteria and the values of notes, read by the same code.

Text becomes tokens (tokens.py, names.py) and then limits (limits.py), which are tied to variables (links.py,
fitting.py) and turned into intervals (values.py).
"""

from ctdb.language.quantities.comparisons import find_comparisons
from ctdb.language.quantities.measurements import find_measurements
from ctdb.language.quantities.names import variable_named
from ctdb.language.quantities.variables import VARIABLES, Variable, convert

__all__ = ["VARIABLES", "Variable", "convert", "find_comparisons", "find_measurements", "variable_named"]
