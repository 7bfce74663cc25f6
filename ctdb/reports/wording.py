"""Phrases that the terminal, the spreadsheet and the page share."""

from collections.abc import Iterable
from datetime import date

from ctdb.matching.options import KM_IN, OPEN_STATUSES, SOUGHT_DEPTH, Near, Options
from ctdb.matching.results import Check, Coverage, Filter, Hidden, Match, NearestSite, Question
from ctdb.trial import Contact

_STALE_DAYS = 30
_SAME_CITY = 5
_CONDITIONS_SHOWN = 3
# Each filter's cause, and the change that lifts it.
_FILTERS: dict[Filter, tuple[str, str]] = {
    "status": ("status", "--status any"),
    "age_or_sex": ("age or sex limit", "--any-age-sex"),
    "nct_ids": ("absence from the list of trials", "dropping --trial"),
    "phases": ("phase", "dropping --phase"),
    "study_types": ("study type", "dropping --study-type"),
    "countries": ("country", "dropping --country"),
    "near": ("distance", "--within any"),
    "unplaced": ("lack of an open site at a known place", "--within any"),
    "excluded": ("verdict", "dropping --hide-excluded"),
}


def humane(code: str | None) -> str:
    """NOT_YET_RECRUITING as "not yet recruiting", and PHASE2 as "phase 2"."""
    return (code or "").lower().replace("_", " ").replace("phase", "phase ").replace("/phase ", "/")


def phase(code: str | None) -> str:
    return "" if code == "NA" else humane(code)


def quoted(evidence: Iterable[str]) -> str:
    return ", ".join(f'"{words}"' for words in evidence)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(*parts: str | None, between: str = ", ") -> str:
    return between.join(dict.fromkeys(filter(None, parts)))


def distance(km: float, near: Near) -> str:
    """Sites are placed by their city, so more precision would be false."""
    length = km / KM_IN[near.unit]
    return f"{length:,.0f} {near.unit}" if length >= _SAME_CITY else f"under {_SAME_CITY} {near.unit}"


def address(site: NearestSite) -> str:
    return listed(site.name, site.city, site.state, site.country)


def where(match: Match, near: Near | None) -> str:
    site = match.site
    if site is None:
        # A closed trial's sites have no status of their own, so they count, but are not called open.
        noun = "open site" if match.status in (None, *OPEN_STATUSES) else "site"
        return counted(match.open_sites, noun) if match.open_sites else "No open site is listed"
    notes = listed(
        humane(site.status) if site.status != match.status else None,
        f"nearest of {match.open_sites:,}" if match.open_sites > 1 else None,
    )
    away = distance(site.distance_km, near) if near and site.distance_km is not None else None
    return listed(away and away.capitalize(), address(site), between=": ") + (f" ({notes})" if notes else "")


def contact(person: Contact) -> str:
    return listed(person.name, person.phone, person.email)


def whom_to_call(match: Match) -> Contact | None:
    """The site's own contact, if it can be reached."""
    local = match.site.contact if match.site else None
    return local if local and (local.phone or local.email) else match.contact or local


def subject(match: Match) -> str:
    """The trial's conditions."""
    more = len(match.conditions) - _CONDITIONS_SHOWN
    return listed(*match.conditions[:_CONDITIONS_SHOWN], f"{more} more" if more > 0 else None, between="; ")


def fit(match: Match) -> str:
    """What the trial has to do with the patient. Failing that, what it is about, so that a stray is seen at once."""
    if match.matched:
        return f"for {', '.join(match.matched)}"
    return f"studies {subject(match)}" if match.conditions else ""


def tally(match: Match) -> str:
    if match.verdict == "possible" and not match.passed and not match.left_to_check:
        return "the record has no criteria"
    failed = f"{match.failed} failed" if match.failed else None
    return listed(failed, f"{match.passed} passed", f"{match.left_to_check} left to check")


def criteria_heading(kind: str) -> str:
    return "Inclusion criteria" if kind == "inclusion" else "Exclusion criteria (pass: it does not apply)"


def question(asked: Question, matches: Iterable[Match] = ()) -> str:
    """ "3 criteria in trials 1, 2, 5", by their ranks among `matches`."""
    ranks = [str(each.rank) for each in matches if each.nct_id in asked.trials]
    trials = f" in trial{'s' if len(ranks) > 1 else ''} {', '.join(ranks)}" if ranks else ""
    return counted(asked.criteria, "criterion", "criteria") + trials


def _cause_and_cure(filters: Iterable[Filter]) -> tuple[str, str]:
    causes, cures = zip(*(_FILTERS[name] for name in filters), strict=True)
    return listed(*causes, between=" and "), listed(*cures, between=" and ")


def hidden(trials: Hidden) -> str:
    cause, cure = _cause_and_cure(trials.filters)
    are_hidden, them = ("trial is hidden by its", "it") if trials.count == 1 else ("trials are hidden by their", "them")
    return f"{trials.count} matching {are_hidden} {cause}: {cure} shows {them}."


def standing(check: Check, options: Options) -> str:
    if check.hidden_by:
        cause, cure = _cause_and_cure(check.hidden_by)
        return f"In a match it is hidden by its {cause}: {cure} lifts that."
    if check.rank is None:
        depth = max(options.top, SOUGHT_DEPTH)
        return f"No filter hides it, but a match does not find it among the first {depth:,}: it is unlike the note."
    below = f", below the first {options.top}: --top {check.rank} shows it" if check.rank > options.top else ""
    return f"In a match it ranks {check.rank}{below}."


def searched(options: Options) -> str:
    """The filters, for a reader who did not type them."""
    from ctdb.language.places import country_names

    statuses, near = options.statuses, options.near
    either = " or ".join
    return listed(
        "Trials of any status"
        if statuses is None
        else "Open trials"
        if statuses == OPEN_STATUSES
        else f"Trials with status {either(humane(each) or 'not given' for each in statuses)}",
        either(phase(each) or "no phase" for each in options.phases),
        either(map(humane, options.study_types)),
        f"in {either(country_names()[code][0] for code in options.countries)}" if options.countries else None,
        _reach(near) if near else None,
        f"among {len(options.nct_ids):,} named" if options.nct_ids else None,
        "for any age and sex" if options.any_age_and_sex else None,
        "excluded ones left out" if options.hide_excluded else None,
        f"ranked by {options.run}" if options.run != "default" else None,
        between="; ",
    )


def _reach(near: Near) -> str:
    if near.within_km is None:
        return f"distances from {near.name}"
    return f"within {near.within_km / KM_IN[near.unit]:g} {near.unit} of {near.name}"


def data_age(coverage: Coverage) -> str:
    if coverage.data_date is None:
        return "The trial records have no dates."
    days = (date.today() - coverage.data_date).days
    age = f", {days:,} days ago: statuses may have changed" if days > _STALE_DAYS else ""
    return f"Trial data as of {coverage.data_date}{age}."


def unplaced(coverage: Coverage) -> str:
    if not coverage.unplaced_sites:
        return ""
    share = f"{coverage.unplaced_sites:,} of {counted(coverage.open_sites, 'open site')}"
    return f"{share} could not be placed, and have no distance."
