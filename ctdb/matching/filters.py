"""Filters as users type them. Each parser raises CtdbError, and says what it would take."""

import re
from collections.abc import Iterable, Sequence

from ctdb.errors import CtdbError
from ctdb.language import places
from ctdb.matching.options import KM_IN, WITHIN_KM, Near

_PHASES = {
    **dict.fromkeys(("early1", "earlyi", "early", "0"), "EARLY_PHASE1"),
    **{word: f"PHASE{n}" for n, roman in enumerate(("i", "ii", "iii", "iv"), 1) for word in (str(n), roman)},
    **dict.fromkeys(("na", "none", "notapplicable"), "NA"),
}
_STUDY_TYPES = {name.replace("_", "").lower(): name for name in ("INTERVENTIONAL", "OBSERVATIONAL", "EXPANDED_ACCESS")}
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)"
_COORDINATES = re.compile(rf"\(?{_DEGREES}\s*[,; ]\s*{_DEGREES}\)?")  # 42.36, -71.06
_DISTANCE = re.compile(r"(\d{1,5}(?:\.\d+)?)\s*(km|kilomet(?:er|re)s?|mi|miles?)?")  # 50 miles
_CHOICES_SHOWN = 4


def parse_phases(values: Iterable[str]) -> tuple[str, ...]:
    """ "2,3", "II", "Phase 2/Phase 3", "early-1" or "n/a"."""
    words = ",".join(values).lower().replace("n/a", "na").replace("phase", "")
    return _codes(words.replace("/", ","), _PHASES, "a phase. Use early-1, 1, 2, 3, 4 or na")


def parse_study_types(values: Iterable[str]) -> tuple[str, ...]:
    expected = "a study type. Use interventional, observational or expanded-access"
    return _codes(",".join(values).lower(), _STUDY_TYPES, expected)


def _codes(words: str, codes: dict[str, str], expected: str) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(codes[re.sub(r"[\s_-]", "", word)] for word in words.split(",")))
    except KeyError as error:
        raise CtdbError(f"{error.args[0][:40]!r} is not {expected}.") from None


def parse_countries(values: Iterable[str]) -> tuple[str, ...]:
    """Names or ISO codes. A name can hold a comma itself: "Korea, Republic of"."""
    codes = []
    for value in values:
        for name in [value] if places.country_code(value) else value.split(","):
            if not (code := places.country_code(name)):
                raise CtdbError(f"{name.strip()[:40]!r} is not a country. Use its English name or two-letter code.")
            codes.append(code)
    return tuple(dict.fromkeys(codes))


def parse_near(place: str, within: str | None = None) -> Near:
    """`place` is "42.36,-71.06" or "Portland, Maine". `within` is "50", "50km", "30 miles" or "any"."""
    return Near(*_place(place.strip().replace("\u2212", "-")), *_reach(within))


def _reach(within: str | None) -> tuple[float | None, str]:
    if within is None:
        return WITHIN_KM, "km"
    words = within.strip().lower()
    if words == "any":
        return None, "km"
    if not (found := _DISTANCE.fullmatch(words)) or not float(found[1]):
        raise CtdbError(f"{within[:40]!r} is not a distance. Write 50km, 30mi or any.")
    unit = "mi" if (found[2] or "").startswith("mi") else "km"
    return float(found[1]) * KM_IN[unit], unit


def _place(words: str) -> tuple[str, float, float]:
    if found := _COORDINATES.fullmatch(words):
        if "." not in words:
            raise CtdbError("Write coordinates with a decimal point: 42.36,-71.06.")
        latitude, longitude = float(found[1]), float(found[2])
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise CtdbError("Coordinates are a latitude up to 90 and then a longitude up to 180: 42.36,-71.06.")
        return f"{latitude:g}, {longitude:g}", latitude, longitude
    for name, *areas in _readings(words):
        namesakes = [city for city in places.cities_named(name) if all(_is_in(city, area) for area in areas)]
        if cities := places.likely(namesakes):
            name = name.strip().title() if name.islower() else name.strip()
            if len(cities) > 1:
                raise CtdbError(f"Which {name}? Add its state or country, or give coordinates: {_choices(cities)}.")
            return f"{name}, {_area(cities[0])}", cities[0].latitude, cities[0].longitude
    raise CtdbError(
        f"No city is known as {words[:60]!r}. Write 'Lyon, France', 'Portland, Maine' or coordinates: 42.36,-71.06."
    )


def _readings(words: str) -> list[list[str]]:
    """A city and the areas that it lies in. With no comma, the last words can be an area: "Boston MA"."""
    parts = words.split()
    cuts = [] if "," in words else range(len(parts) - 1, max(len(parts) - 4, 0), -1)
    return [words.split(","), words.split(",", 1), *([" ".join(parts[:cut]), " ".join(parts[cut:])] for cut in cuts)]


def _is_in(city: places.City, area: str) -> bool:
    if region := places.region_code(city.country, area):
        return region == city.region
    return places.country_code(area) == city.country


def _area(city: places.City) -> str:
    region = places.region_names().get((city.country, city.region), [])[:1]
    return ", ".join([*region, places.country_names()[city.country][0]])


def _choices(cities: Sequence[places.City]) -> str:
    return "; ".join(f"{_area(city)} ({city.latitude},{city.longitude})" for city in cities[:_CHOICES_SHOWN])
