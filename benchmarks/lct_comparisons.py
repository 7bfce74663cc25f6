"""Score the reader of numeric limits against the Leaf Clinical Trials corpus.

A gold comparison is an Eq-Comparison with a number that is the Numeric-Filter or Stage of some event, counted once
for each such event. It is covered when that event is an Age, or when its name alone is one of ctdb's variables;
whether ctdb found the limit plays no part. A Stage of a condition is named by its own words ("NYHA class III",
"stage IV").

A gold comparison is recalled when a comparison of the same variable overlaps it, is not in doubt, and has its
operator and numbers. A comparison of ctdb's is right when it overlaps at least one Eq-Comparison, has the operator and
numbers of all that it overlaps (ctdb reads "≥ 18 and ≤ 65" as one, where the corpus has two), and is not about another
variable than the corpus names.
Comparisons in doubt, and those with no number ("within normal limits"), are not predictions.

The corpus does not convert units, so operators and numbers are compared as written, before conversion. Strictness
counts. BETWEEN needs both ends; a list ("0, 1 or 2") needs the same numbers; no operator in the corpus is equality or,
with several numbers, a range or a list. The corpus reads "no more than" as a negated "more than", which equals ≤.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import brat

from ctdb.language.quantities import find_comparisons
from ctdb.language.quantities.limits import find_limits
from ctdb.language.quantities.names import read_passage
from ctdb.language.quantities.tokens import tokenize
from ctdb.language.quantities.values import readings
from ctdb.language.text import clean

OPERATORS = {"GT": ">", "GTEQ": ">=", "LT": "<", "LTEQ": "<=", "EQ": "", "BETWEEN": "between"}
NEGATED = {"<=": "not >", "<": "not >=", ">=": "not <", ">": "not <="}
Value = float | str


@dataclass(frozen=True)
class Gold:
    line: int
    start: int
    end: int
    operators: frozenset[str]
    values: frozenset[Value]
    filters: bool = False
    variables: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Prediction:
    start: int
    end: int
    variable: str
    terms: frozenset[tuple[str, Value]]

    def overlaps(self, gold: Gold) -> bool:
        return self.start < gold.end and gold.start < self.end

    def agrees(self, gold: Gold) -> bool:
        operators = {operator for operator, value in self.terms if value in gold.values}
        if not self.overlaps(gold) or not gold.values <= {value for _, value in self.terms}:
            return False
        if len(gold.values) > 1 and (not gold.operators or "between" in gold.operators or gold.operators == {""}):
            two_sided = {"<", ">"} <= {operator[:1] for operator in operators}
            return operators == {""} or (two_sided and gold.operators - {"between", ""} <= operators)
        stated = {operator for operator in gold.operators if operator[:4] != "not "} - {"between"} or {""}
        return operators == stated or {NEGATED.get(operator) for operator in operators} == gold.operators - stated


def value_of(digits: str) -> Value:
    return next(iter(readings(digits)), digits)


def values_in(words: str) -> set[Value]:
    numbers = [token.number.digits for token in tokenize(clean(words)) if token.number]
    return {value_of(digits) for digits in numbers or re.findall(r"\b[a-d]\b", words.lower())}


def variables_in(words: str) -> frozenset[str]:
    """The variables that a whole name can mean. Names that count only beside a unit ("pain") are not covered."""
    passage = read_passage(clean(words))
    if not re.fullmatch("[mk]*V[mk]*", passage.roles) or passage.tokens[passage.roles.index("V")].needs_unit:
        return frozenset()
    return frozenset(passage.tokens[passage.roles.index("V")].value.split())


def gold_comparisons(document: brat.Document) -> Iterator[Gold]:
    """Each Eq-Comparison with a number: once for each event that it filters, or once with `filters` false."""
    negated = {target for event in document.events.values() for target in event.targets("Negates")}
    owners: dict[str, list[str]] = {}
    for key, event in document.events.items():
        for target in event.targets("Numeric-Filter") + event.targets("Stage"):
            owners.setdefault(target, []).append(key)
    for key, comparison in document.events.items():
        values = {value for part in comparison.targets("Value") for value in values_in(document.entity(part).text)}
        if comparison.type != "Eq-Comparison" or not values:
            continue
        labels = (document.attributes.get(part, {}).get("Eq-Operator-Value") for part in comparison.targets("Operator"))
        operators = {OPERATORS.get(label, label) for label in labels if label}
        if key in negated:
            operators |= {f"not {operator}" for operator in operators}
        entity = document.entity(key)
        line, text = document.line_at(entity.start)
        start, end = (len(clean(text[: offset - line])) for offset in (entity.start, entity.end))
        gold = Gold(line, start, end, frozenset(operators), frozenset(values))
        if key not in owners:
            yield gold
        for owner in owners.get(key, ()):
            yield replace(gold, filters=True, variables=variables_of(document, owner, text[: entity.end - line]))


def variables_of(document: brat.Document, key: str, line: str) -> frozenset[str]:
    event = document.events[key]
    name = document.entity(next(iter(event.targets("Name")), key)).text
    if event.type == "Age":
        return frozenset({"age"})
    return variables_in(name) or (staged_variables(line, name) if event.targets("Stage") else frozenset())


def staged_variables(words: str, condition: str) -> frozenset[str]:
    if re.search(r"stage", words[-25:], re.IGNORECASE) and "C" in read_passage(clean(condition)).roles:
        return frozenset({"cancer_stage"})
    return frozenset({"nyha"} if re.search(r"nyha|new york", words[-45:], re.IGNORECASE) else ())


def predictions(text: str) -> Iterator[Prediction]:
    """What find_comparisons reports, with the operators and numbers that it read before converting them."""
    passage = read_passage(text)
    limits = list(find_limits(passage))
    for comparison in find_comparisons(text):
        start, end = comparison.limit
        inside = [limit for limit in limits if start <= passage.tokens[limit.first].start < end]
        terms = {
            (term.operator, value_of(number.digits))
            for limit in inside
            for term in limit.terms
            for number in (term.number, term.second)
            if number
        }
        if comparison.values and any(token.number and start <= token.start < end for token in passage.tokens):
            yield Prediction(start, end, comparison.variable, frozenset(terms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    brat.add_arguments(parser)
    parser.add_argument("--errors", action="store_true", help="print each error (development part only)")
    options = parser.parse_args()
    if options.errors and options.part == "held-out":
        parser.error("the held-out part is never read")
    numeric = covered = recalled = predicted = right = misnamed = 0
    for document in brat.documents(options.lct, options.part):
        golds = list(gold_comparisons(document))
        numeric += sum(gold.filters for gold in golds)
        for line in re.finditer(r".+", document.text):
            text = clean(line[0])
            here = [gold for gold in golds if gold.line == line.start()]
            found = list(predictions(text))
            wanted = [gold for gold in here if gold.variables]
            missed = [g for g in wanted if not any(p.variable in g.variables and p.agrees(g) for p in found)]
            wrong = [prediction for prediction in found if not is_right(prediction, here)]
            misnamed += sum(is_right(each, [replace(g, variables=frozenset()) for g in here]) for each in wrong)
            covered, recalled = covered + len(wanted), recalled + len(wanted) - len(missed)
            predicted, right = predicted + len(found), right + len(found) - len(wrong)
            for gold in missed if options.errors else ():
                print(f"missed {sorted(gold.operators)} {text[gold.start : gold.end]!r} in: {text.strip()}")
            for prediction in wrong if options.errors else ():
                print(f"wrong {prediction.variable} {text[prediction.start : prediction.end]!r} in: {text.strip()}")
    print(f"covered    {covered / numeric:.3f}  ({covered} of {numeric} numeric comparisons)")
    print(f"precision  {right / predicted:.3f}  ({right} of {predicted}; {misnamed} more differ only in variable)")
    print(f"recall     {recalled / covered:.3f}  ({recalled} of {covered})")


def is_right(prediction: Prediction, golds: list[Gold]) -> bool:
    overlapped = [gold for gold in golds if prediction.overlaps(gold)]
    named = {variable for gold in overlapped for variable in gold.variables}
    return bool(overlapped) and (not named or prediction.variable in named) and all(map(prediction.agrees, overlapped))


if __name__ == "__main__":
    main()
