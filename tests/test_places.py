"""Cities to coordinates, for sites and for --near."""

import pytest

from ctdb.errors import CtdbError
from ctdb.language.places import locate
from ctdb.matching.filters import parse_near


@pytest.mark.parametrize(
    ("city", "state", "country", "place"),
    [
        ("Portland", "Maine", "United States", (43.7, -70.3)),
        ("Portland", "Oregon", "United States", (45.5, -122.7)),
        ("St. Louis", "MO", "USA", (38.6, -90.2)),
        ("New York", "New York", "United States", (40.7, -74.0)),
        ("London", "Ontario", "Canada", (43.0, -81.2)),
        ("London", None, "United Kingdom", (51.5, -0.1)),
        ("MÜNCHEN", "Bayern", "Germany", (48.1, 11.6)),
        ("Kiel", None, "Germany", (54.3, 10.1)),
        ("Lyon Cedex 03", None, "France", (45.7, 4.8)),
        ("Nagoya, Aichi", None, "Japan", (35.2, 136.9)),
        ("Seoul", None, "Korea, Republic of", (37.6, 127.0)),
    ],
)
def test_a_site_is_placed_by_its_city(city, state, country, place):
    assert locate(city, state, country) == pytest.approx(place, abs=0.1)


@pytest.mark.parametrize(
    ("city", "state", "country"),
    [
        ("Springfield", None, "United States"),
        ("Chicago", "Vermont", "United States"),
        ("Newcastle", None, "United Kingdom"),
        ("Multiple Locations", None, "Germany"),
        ("Paris", None, None),
        ("Paris", None, "Atlantis"),
        ("???", None, "France"),
        (None, "Texas", "United States"),
    ],
)
def test_a_site_in_doubt_is_not_placed(city, state, country):
    assert locate(city, state, country) is None


@pytest.mark.parametrize(
    ("words", "name", "place"),
    [
        ("boston", "Boston, Massachusetts, United States", (42.4, -71.1)),
        ("Portland ME", "Portland, Maine, United States", (43.7, -70.3)),
        ("Paris, Texas, USA", "Paris, Texas, United States", (33.7, -95.6)),
        ("Cambridge, UK", "Cambridge, England, United Kingdom", (52.2, 0.1)),
        ("Albany New York", "Albany, New York, United States", (42.7, -73.8)),
        ("São Paulo", "São Paulo, Brazil", (-23.5, -46.6)),
        ("-33.87, 151.21", "-33.87, 151.21", (-33.87, 151.21)),
        ("42.36 −71.06", "42.36, -71.06", (42.36, -71.06)),
    ],
)
def test_near_takes_a_city_or_coordinates(words, name, place):
    near = parse_near(words)
    assert (near.name, (near.latitude, near.longitude)) == (name, pytest.approx(place, abs=0.1))


@pytest.mark.parametrize(
    ("words", "within", "message"),
    [
        ("Springfield", None, "Which Springfield.*Illinois"),
        ("Boston, Texas, France", None, "No city is known"),
        ("02114", None, "No city is known"),
        ("", None, "No city is known"),
        ("151.21,-33.87", None, "latitude up to 90"),
        ("42,36", None, "decimal point"),
        ("Boston", "0", "not a distance"),
        ("Boston", "1,000", "not a distance"),
        ("Boston", "50m", "not a distance"),
    ],
)
def test_near_refuses_to_guess(words, within, message):
    with pytest.raises(CtdbError, match=message):
        parse_near(words, within)


@pytest.mark.parametrize(
    ("points", "km"),
    [
        ((0, 0, 0, 1), 111.2),
        ((0, 179.5, 0, -179.5), 111.2),
        ((42.36, -71.06, -42.36, 108.94), 20015.1),
        ((5, 5, 5, 5), 0),
    ],
)
def test_distance(loaded, points, km):
    assert loaded.column("SELECT ctdb.distance_km(%s, %s, %s, %s)", *points) == [pytest.approx(km, abs=0.1)]
