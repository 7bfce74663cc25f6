"""Names of cities to coordinates, from a shipped extract of GeoNames. A wrong place is worse than none."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import marisa_trie

from ctdb.language.data import FOLDER, table

CITIES = "places.marisa"  # "name|country code" -> records; tools/build_places.py writes it
RECORD = "<?3sBhh"  # the name is its own, region code, population, latitude, longitude
STEPS_A_DEGREE = 100
STEPS_A_TENFOLD = 10

# A city takes a name that it shares when it is this many times larger than each namesake that is not next door.
_DOMINANCE = 8
_NEXT_DOOR_DEGREES = 0.2
# Against a place that is only also called so, a city keeps its own name, and a town puts it in doubt.
_CITY = 50_000
_TOWN = 5_000
# Outside a known state, a place this small is more often the namesake of a suburb than the seat of a hospital.
_VILLAGE = 2_000

_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": "", "‘": ""})
_SPELLED_OUT = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount"}
# "Lyon Cedex 03", "Praha 5", "Kobe-shi", "Odense C"
_POSTAL_WORDS = re.compile(r"\b(?:cedex|\d+|n a)\b| (?:shi|si|city|[a-z])$")
# "Nagoya, Aichi"
_ASIDE = re.compile(r"[,(]")


@dataclass(frozen=True, slots=True)
class City:
    country: str
    region: str
    population: int
    latitude: float
    longitude: float
    is_own_name: bool


def fold(name: str) -> str:
    """Without case, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_LETTERS)
    words = re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return " ".join(_SPELLED_OUT.get(word, word) for word in words)


@cache
def country_names() -> dict[str, list[str]]:
    """By ISO code, the usual name first."""
    return {row["code"]: row["names"].split("|") for row in table("countries")}


@cache
def region_names() -> dict[tuple[str, str], list[str]]:
    return {(row["country"], row["code"]): row["names"].split("|") for row in table("regions")}


@cache
def _country_codes() -> dict[str, str]:
    return {fold(name): code for code, names in country_names().items() for name in (code, *names)}


@cache
def _region_codes() -> dict[tuple[str, str], str]:
    return {(country, fold(name)): code for (country, code), names in region_names().items() for name in names}


def country_code(name: str) -> str | None:
    return _country_codes().get(fold(name))


def region_code(country: str, name: str) -> str | None:
    return _region_codes().get((country, fold(name)))


@cache
def _cities() -> Any:
    return marisa_trie.RecordTrie(RECORD).mmap(str(FOLDER / CITIES))


def key_of(name: str, country: str) -> str:
    return f"{fold(name).replace(' ', '')}|{country}"


def cities_named(name: str, country: str = "") -> list[City]:
    """The largest first."""
    cities = [
        City(
            *(key[-2:], region.rstrip(b"\0").decode(), round(10 ** (size / STEPS_A_TENFOLD))),
            *(latitude / STEPS_A_DEGREE, longitude / STEPS_A_DEGREE, is_own_name),
        )
        for key, (is_own_name, region, size, latitude, longitude) in _cities().items(key_of(name, country))
    ]
    return sorted(cities, key=lambda city: (-city.population, city.latitude, city.longitude))


def likely(namesakes: Sequence[City]) -> list[City]:
    """The largest of `namesakes`, and then those that could as well be meant."""
    claimed = {each.country for each in namesakes if each.is_own_name and each.population >= _CITY}
    cities = [each for each in namesakes if each.is_own_name or each.country not in claimed]
    return [*cities[:1], *(each for each in cities[1:] if _rivals(each, cities[0]))]


def _rivals(smaller: City, largest: City) -> bool:
    if max(abs(smaller.latitude - largest.latitude), abs(smaller.longitude - largest.longitude)) <= _NEXT_DOOR_DEGREES:
        return False
    has_better_claim = smaller.is_own_name and not largest.is_own_name and smaller.population >= _TOWN
    return smaller.population * _DOMINANCE > largest.population or (
        has_better_claim and smaller.country == largest.country
    )


@lru_cache(maxsize=50_000)
def locate(city: str | None, state: str | None, country: str | None) -> tuple[float, float] | None:
    """The latitude and longitude of a site's city, unless there is doubt."""
    if not city or not country or not (code := country_code(country)):
        return None
    namesakes = cities_named(city, code) or cities_named(_POSTAL_WORDS.sub("", fold(_ASIDE.split(city)[0])), code)
    if region := state and region_code(code, state):
        inside = [each for each in namesakes if each.region == region]
        found = likely([each for each in inside if each.is_own_name] or inside)
    else:
        found = likely(namesakes) if namesakes and namesakes[0].population >= _VILLAGE else []
    return (found[0].latitude, found[0].longitude) if len(found) == 1 else None
