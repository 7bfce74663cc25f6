"""Reads a trial's criteria together: lists inherit from their lead-ins, and rules that clash are not enforced."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ctdb.language import intervals
from ctdb.language.facts import Comparison, Criterion, Interval, Mention
from ctdb.language.requirements.doubts import doubted_leaves
from ctdb.language.requirements.formula import CHILDREN, OPEN, Formula, Leaf, clauses, leaves
from ctdb.language.requirements.frames import Frame
from ctdb.language.requirements.parsing import Parsed, parse
from ctdb.language.requirements.results import Entity, Range, Requirement
from ctdb.language.requirements.scanning import Scan, scan
from ctdb.language.traits import is_a

_MAKES_EXCEPTION = re.compile(
    r"\b(?:allowed|permitted|eligible|acceptable|except|unless|may|provided|exception)\b", re.I
)
_TAKES_CONTROLS = re.compile(r"\bhealthy\b|\bcontrols\b|\bcontrol (?:group|subject|participant|patient)", re.I)


class _Node(Struct):
    criterion: Criterion
    parsed: Parsed
    frame: Frame
    clauses: list[frozenset[Leaf]]
    needs_all_children: bool
    binds: bool = False  # whether its failure alone fails the trial

    def decisive_leaves(self) -> list[Leaf]:
        return [leaf for clause in self.clauses if len(clause) == 1 for leaf in clause] if self.binds else []

    def relax(self, doubted: Collection[Leaf]) -> None:
        self.clauses = [clause if clause.isdisjoint(doubted) else clause | {OPEN} for clause in self.clauses]


def read_requirements(
    criteria: Sequence[Criterion],
    own_concepts: Collection[str] = (),
    healthy_volunteers: bool = False,
    ages: Interval = Interval(),
    scans: Sequence[Scan] = (),
) -> list[Requirement]:
    """`own_concepts` are what the trial studies, and `ages` those that the registry's fields admit.

    `scans` are the criteria's, from a caller that scanned several trials at once.
    """
    nodes = _parse_all(criteria, scans or scan([each.text for each in criteria]), frozenset(own_concepts))
    takes_controls = healthy_volunteers or any(
        _TAKES_CONTROLS.search(each.text) for each in criteria if each.kind == "inclusion"
    )
    _mark_binding(nodes)
    decisive = [leaf for node in nodes.values() for leaf in node.decisive_leaves()]
    doubted = _clashing(decisive) | {leaf for leaf in decisive if _contradicts_ages(leaf, ages)}
    for node in nodes.values():
        # A trial that also takes healthy people does not require its disease of everyone.
        diseases = [leaf for leaf in leaves(node.parsed.formula) if takes_controls and _wants_disease(leaf)]
        groups = [leaf for leaf in node.decisive_leaves() if _names_an_age_group(leaf, node, ages)]
        if doubted or diseases or groups:
            node.relax({*doubted, *diseases, *groups})
    _mark_binding(nodes)
    return [_requirement(node) for node in nodes.values()]


def _parse_all(criteria: Sequence[Criterion], scans: Sequence[Scan], own_concepts: frozenset[str]) -> dict[int, _Node]:
    parents = {each.parent for each in criteria}
    with_exceptions = {each.parent for each in criteria if each.parent and _MAKES_EXCEPTION.search(each.text)}
    exclusions = [each.text for each in criteria if each.kind == "exclusion"]
    repeats_no = sum(text[:3].lower() == "no " for text in exclusions) > max(1, len(exclusions) / 2)
    top = {"inclusion": Frame(False, own_concepts), "exclusion": Frame(True, own_concepts, denial_is_rule=repeats_no)}
    nodes: dict[int, _Node] = {}
    for criterion, found in zip(criteria, scans, strict=True):
        parent = nodes[criterion.parent] if criterion.parent else None
        frame = replace(parent.parsed.children_frame, alternatives=False) if parent else top[criterion.kind]
        parsed = parse(criterion, found, frame, criterion.position in parents)
        inner = parsed.children_frame
        if frame.unjudged:
            parsed = replace(parsed, formula=OPEN)
        is_flipped = inner.forbidden and criterion.kind == "inclusion"
        needs_all = is_flipped or (criterion.logic == "all") != inner.forbidden
        node = nodes[criterion.position] = _Node(criterion, parsed, frame, clauses(parsed.formula), needs_all)
        if criterion.kind == "inclusion" and (asked := _diseases_asked(parsed.formula) - own_concepts):
            # What a trial asks for is its own disease too, whatever its list of conditions says.
            own_concepts |= asked
            top = {kind: replace(each, own_concepts=own_concepts) for kind, each in top.items()}
        if criterion.position in with_exceptions:
            node.relax([leaf for leaf in leaves(parsed.formula) if not leaf.wanted])
        if doubted := doubted_leaves(criterion, parsed.formula):
            node.relax(doubted)
    return nodes


def _diseases_asked(formula: Formula) -> set[str]:
    return {
        leaf.about.concept_id
        for leaf in leaves(formula)
        if isinstance(leaf.about, Mention) and _wants_disease(leaf) and leaf.scope.subject == "patient"
    }


def _mark_binding(nodes: dict[int, _Node]) -> None:
    for node in nodes.values():
        parent = nodes.get(node.criterion.parent or 0)
        if parent is None:
            node.binds = node.criterion.cohort is None
        else:
            node.binds = parent.needs_all_children and CHILDREN in parent.decisive_leaves()


def _wants_disease(leaf: Leaf) -> bool:
    return leaf.wanted and isinstance(leaf.about, Mention) and leaf.about.category in ("condition", "symptom")


def _clashing(decisive: Sequence[Leaf]) -> set[Leaf]:
    """No trial means to rule everyone out: rules that would are for different groups that the text did not mark."""
    doubted: set[Leaf] = set()
    mentions = [(leaf, leaf.about.concept_id) for leaf in decisive if isinstance(leaf.about, Mention)]
    for wanted, concept in (pair for pair in mentions if pair[0].wanted):
        for banned, other in mentions:
            if not banned.wanted and is_a(concept, other) and _is_outright(banned, concept):
                doubted.add(banned)
                doubted.update([wanted] if concept == other else [])
    by_variable: dict[tuple[object, ...], list[Leaf]] = {}
    for leaf in decisive:
        if isinstance(leaf.about, Comparison):
            by_variable.setdefault((leaf.about.variable, leaf.about.relative_to, leaf.scope.sex), []).append(leaf)
    for group in by_variable.values():
        if len(group) > 1 and not intervals.overlap([_allowed(leaf.about, leaf.wanted) or () for leaf in group]):
            doubted.update(group)
    return doubted


def _contradicts_ages(leaf: Leaf, ages: Interval) -> bool:
    """ "Age < 18 or > 90" under the wrong heading admits none of the ages that the registry's fields do."""
    if not isinstance(leaf.about, Comparison) or leaf.about.variable != "age":
        return False
    # The last year is left out: "> 90" and a maximum of 90 share it.
    high = ages.high - 1 if ages.high is not None and ages.high - (ages.low or 0) > 2 else ages.high
    return not intervals.overlap([_allowed(leaf.about, leaf.wanted) or (), (Interval(ages.low, high, False, False),)])


def _names_an_age_group(leaf: Leaf, node: _Node, ages: Interval) -> bool:
    """ "Patients over 65 score 24 or more", in a trial registered from 18, says whom the rest of the rule is for."""
    if not isinstance(leaf.about, Comparison) or leaf.about.variable != "age" or not leaf.wanted:
        return False
    if sum(each is OPEN for each in leaves(node.parsed.formula)) < 2 or not leaf.about.values:
        return False
    low, high = leaf.about.values[0].low, leaf.about.values[-1].high
    if low is not None and high is not None:
        return False
    return (low or 0) > (ages.low or 0) + 2 or (high is not None and high + 2 < (ages.high or high))


def _is_outright(banned: Leaf, wanted_concept: str) -> bool:
    scope = banned.scope
    is_excepted = any(is_a(wanted_concept, each) for each in scope.except_concepts)
    return not (scope.qualifiers or scope.within_days or is_excepted) and scope.subject == "patient"


def _allowed(about: object, wanted: bool) -> tuple[Interval, ...] | None:
    if not isinstance(about, Comparison) or not about.values:
        return None
    return about.values if wanted else intervals.complement(about.values)


def _requirement(node: _Node) -> Requirement:
    parsed = node.parsed
    if not (parsed.mentions or parsed.comparisons) and parsed.formula is OPEN:
        return Requirement(node.criterion)
    # A mention has one row. Where two readings of it differ, only the first is judged.
    chosen: dict[object, Leaf] = {}
    masks: dict[object, int] = {OPEN: 0, CHILDREN: 0}
    for leaf in leaves(parsed.formula):
        chosen.setdefault(leaf.about or leaf, leaf)
    for bit, clause in enumerate(node.clauses):
        for leaf in clause:
            key = leaf.about or leaf
            first = chosen.get(key, leaf)
            key = key if (first.wanted, first.scope) == (leaf.wanted, leaf.scope) else OPEN
            masks[key] = masks.get(key, 0) | 1 << bit
    decisive = {leaf.about for leaf in node.decisive_leaves() if chosen.get(leaf.about) is leaf}

    entities = []
    for mention, context in sorted(parsed.mentions, key=lambda pair: pair[0].start):
        if (leaf_of_mention := chosen.get(mention)) is None:
            entities.append(Entity(mention, context))
            continue
        wanted, scope = leaf_of_mention.wanted, leaf_of_mention.scope
        is_narrowed = not wanted and (scope.qualifiers or scope.within_days or scope.except_concepts)
        decides = mention in decisive and not is_narrowed and scope.subject in ("patient", "either") and not scope.sex
        entities.append(Entity(mention, context, wanted, wanted if decides else None, scope, masks.get(mention, 0)))

    ranges = []
    for comparison, context in parsed.comparisons:
        leaf_of_limit = chosen.get(comparison)
        wanted = leaf_of_limit.wanted if leaf_of_limit else node.frame.forbidden == context.negated
        sex = leaf_of_limit.scope.sex if leaf_of_limit else comparison.sex
        ranges.append(
            Range(comparison, _allowed(comparison, wanted), sex, comparison in decisive, masks.get(comparison, 0))
        )
    every_clause = (1 << len(node.clauses)) - 1
    return Requirement(
        node.criterion,
        tuple(entities),
        tuple(ranges),
        every_clause,
        masks[OPEN],
        masks[CHILDREN],
        node.needs_all_children,
    )
