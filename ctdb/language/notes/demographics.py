"""The patient's own age and sex, as against a relative's or a companion's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctdb.language.context.phrases import any_of, words
from ctdb.language.context.sentences import sentences
from ctdb.language.facts import DAYS_IN, Interval, Sex, Span
from ctdb.language.notes.ages import StatedAge, find_ages
from ctdb.language.notes.dates import find_dates, labelled, note_date
from ctdb.language.notes.sections import Section, section_at

_SEX_OF: dict[str, Sex] = {
    **dict.fromkeys((*words("female"), *words("female_relative"), "f", "she", "her", "mrs", "ms", "miss"), "FEMALE"),
    **dict.fromkeys((*words("male"), *words("male_relative"), "m", "he", "his", "him", "mr"), "MALE"),
}
_FLAGS = re.I | re.A
_RELATIVE = rf"(?:{any_of('relative')}|\b(?:child|baby|infant|newborn|fetus|children)\b)"
_SEXED = rf"(?:{any_of('female')}|{any_of('male')})"
_KIN = rf"(?:{any_of('female_relative')}|{any_of('male_relative')})"
_PERSON = rf"(?:{_SEXED}|{_KIN}|{any_of('person')})"
_FUNCTION_WORD = r"(?:with|w|who|whose|and|is|was|has|had|by|to|for|of|in|his|her|presents|presenting)\b"
_DESCRIPTION = rf"(?:[ ,-]{{1,3}}(?!{_FUNCTION_WORD})[\w'()]{{1,20}}){{0,6}}?[ ,-]{{1,3}}"
_SEX_LETTER = r"(?:(?-i:[MF])|(?<=o )[mf])\b(?![/-]\w)"

# "58-year-old[ African-American woman]", "58yo[ F]"
_SEX_AFTER_AGE = re.compile(rf"(?: ?/?|{_DESCRIPTION})(?P<word>{_SEXED}|{_KIN}|{_SEX_LETTER})", _FLAGS)
_PERSON_AFTER_AGE = re.compile(
    rf"{_DESCRIPTION}{_PERSON}|\s*(?:$|[,.;:)\n]|with|w/|who|present|is|was|has|and|born|G\d)", _FLAGS
)
_NOT_OWN_FORMS = (
    r"\b(?:his|her|their|whose|patient's) (?:\w+ )?",  # [her ]3-year-old
    r"\b(?:born|delivered|birth)\b[^.]{0,50}\b(?:to|by|of) an? (?:\w+ )?",  # [born at term to a ]30-year-old
    r"\b(?:by|with|from|has|have|had|to|delivered) an? (?:\w+ )?",  # [has a ]2-year-old
    r"\b(?:at|since|from|until|by|before|after|under|over|than|around|about) (?:the |an? )?",  # [at ]age 12
    r"\b(?:seen|diagnosed|treated) as an? ",
    r"\bwhen (?:s?he was |the patient was )?",
    r"\b(?:gestational|bone|mental|maternal|paternal|developmental|corrected|lung|heart|vascular|biological|was) ",
    # [her graft is now ]12 years old
    rf"\b(?:his|her|their|the) (?:\w+ )?(?!{_PERSON})\w+,? (?:(?:which|that) )?(?:is now|is|now|are) ",
    r"\b(?:diagnosed|died|menarche|menopause|onset)[ ,(]{1,2}",
    # [mother, ]aged 70
    rf"{_RELATIVE}(?:'s)?[ ,:(]{{1,3}}(?:(?:who|is|was|are|now|an?|died|diagnosed|male,?|female,?) ){{0,4}}",
)
_NOT_OWN = re.compile(rf"(?:{'|'.join(_NOT_OWN_FORMS)})\Z", _FLAGS)
_FEW_WORDS = r"(?:[\w.'/-]{1,20},? ){0,5}?"
_OWN_RELATIVE = rf"\b(?:his|her|their) (?P<who>{_FEW_WORDS}(?P<word>{_RELATIVE}))"  # his 78-year-old mother
_BROUGHT = re.compile(rf"\b(?:brings?|brought|bringing) (?:in )?{_OWN_RELATIVE}", _FLAGS)
_NAMED_PATIENT = re.compile(rf"{_OWN_RELATIVE}(?:,? who is the patient\b(?!')|(?:, | \()the patient[,.)])", _FLAGS)
_SEX_LABEL = r"(?<!partner )(?<!fetal )\b(?:sex|gender)(?: at birth)?[ *]{0,3}[:=\t][ \t*]{0,8}"
_SEX_FIELD = re.compile(rf"{_SEX_LABEL}(?:\d{{1,3}} ?/ ?)?(?P<word>female|male|woman|man|f|m)\b", _FLAGS)
_TITLE = r"(?-i:Mrs?|Ms|Miss)\b(?=\.? [A-Z])"
_INTRODUCED = re.compile(rf"(?:^\W{{0,4}}|\b(?:patient|pt|this) is ){_FEW_WORDS}(?P<word>{_SEXED}|{_TITLE})", _FLAGS)
_PRONOUN = re.compile(r"\b(?-i:[Ss]he|[Hh]e|[Hh]is|[Hh]im|[Hh]er)\b(?!-?2)")
_SOMEONE_ELSE = re.compile(rf"{any_of('relative')}|\b(?:dr|doctor|physician|nurse|caregiver)\b", _FLAGS)
_SEX_IN_DOUBT = re.compile(
    r"\b(?:trans[ -]?(?:gender|sexual|man|woman|male|female|masculine|feminine)|non[ -]?binary|intersex"
    r"|mtf|ftm|a[fm]ab|assigned (?:fe)?male|(?:fe)?male[ -]to[ -](?:fe)?male"
    r"|gender[ -](?:affirming|dysphoria|reassignment)|identifies as (?:an? )?(?:man|woman|male|female))\b",
    _FLAGS,
)
_BIRTH_DATE = re.compile(r"\b(?:dob|d\.o\.b\.|date of birth|birth ?date) ?:? {0,4}\Z", _FLAGS)
_NOW = re.compile(r"\bnow,? (?:an? )?(?:aged? )?\d", _FLAGS)
_TELLS = "reports|says|states|notes|noticed|brought|brings|recalls|describes"
_OPENS_WITH_KIN = re.compile(
    rf"\W{{0,4}}(?:(?:his|her|the patient's) (?:\w+ )?)?(?P<word>{_KIN})(?! (?:{_TELLS}))", _FLAGS
)
_OPENS_WITH_PRONOUN = re.compile(r"\W{0,4}(?P<word>he|she|his|her)\b(?!-?2)", _FLAGS)
# A word such as "newborn" gives the patient's age only where the patient is introduced.
_OPENING = 60


@dataclass(frozen=True, slots=True)
class Demographics:
    """`introduction` spans the words that name the patient."""

    age_years: Interval | None = None
    sex: Sex | None = None
    age_evidence: str | None = None
    sex_evidence: str | None = None
    introduction: Span | None = None


def read_demographics(note: str, sections: list[Section]) -> Demographics:
    ages = [age for age in find_ages(note) if not _in_family_history(sections, age.start)]
    if other := _NAMED_PATIENT.search(note) or _BROUGHT.search(note, 0, 200):
        start, end = other.span("who")
        age = next((age for age in ages if start <= age.start <= end + 8), None)
        if not age and other.re is _BROUGHT and any(age.start < start for age in ages):
            return Demographics()  # "A 60-year-old man brings his wife": either may be the patient
        word = other if other["word"].lower() in _SEX_OF else None
        introduction: Span | None = other.span()
    else:
        age = _own_age(note, ages)
        word = (age and age.form != "apposed" and _SEX_AFTER_AGE.match(note, age.end)) or _introduced(note)
        introduction = word.span("word") if word else None
    sex, sex_evidence = _sex(note, word, other.end() if other else 0)
    years, age_evidence = (age.years, note[age.start : age.end].strip(" *-")) if age else _age_from_birth_date(note)
    return Demographics(years, sex, age_evidence, sex_evidence, introduction)


def about_relatives(note: str, patient: Demographics) -> Iterator[tuple[Span, Span | None]]:
    """Each sentence, and its pronoun if that goes on about a relative: "His mother has gout. She takes aspirin"."""
    other: Sex | None = None
    for sentence in sentences(note):
        pronoun, kin = (pattern.match(note, *sentence) for pattern in (_OPENS_WITH_PRONOUN, _OPENS_WITH_KIN))
        if kin:
            other = _SEX_OF[kin["word"].lower()]
        elif pronoun and patient.sex and patient.sex != other == _SEX_OF[pronoun["word"].lower()]:
            yield sentence, pronoun.span("word")
            continue
        elif note[slice(*sentence)].strip():
            other = None
        yield sentence, None


def _in_family_history(sections: list[Section], offset: int) -> bool:
    section = section_at(sections, offset)
    return section is not None and section.name == "family history"


def _is_own(note: str, age: StatedAge) -> bool:
    before = note[max(0, age.start - 80) : age.start]
    if age.form == "field":
        return not _SOMEONE_ELSE.search(before.rpartition("\n")[2])
    if age.form == "stage":
        return age.start < _OPENING and not re.search(
            rf"{_RELATIVE}|\b(?:her|his|of|with|an? \w+ \w+ing)\b", before, _FLAGS
        )
    if age.form == "decade":  # "had a stroke in her 60s" is no age
        return bool(re.search(rf"(?:{_SEXED}|{any_of('person')}|\b(?:s?he|patient) is),? \Z", before, _FLAGS))
    is_newborn_of_own = age.form == "aged" and re.search(
        r"^(?:an? )?(?:\w+ )?(?:infant|baby|child|newborn),? \Z", before, _FLAGS
    )
    if _NOT_OWN.search(before) and not is_newborn_of_own:
        return False
    # "a 2-week-old wound"
    return (
        age.form != "old"
        or (age.start < _OPENING and (age.years.low or 0) >= 2)
        or bool(_SEX_AFTER_AGE.match(note, age.end) or _PERSON_AFTER_AGE.match(note, age.end))
    )


def _own_age(note: str, ages: list[StatedAge]) -> StatedAge | None:
    own = [age for age in ages if _is_own(note, age)]
    exact = [age for age in own if age.form != "stage"]
    if own and own[0].form == "stage" and exact and (exact[0].years.low or 0) >= 2:
        return own[0]  # the adult in a newborn's note is a parent
    now = [age for age in exact if _NOW.search(note, max(0, age.start - 12), age.end)]
    fields = [age for age in exact if age.form == "field"]
    if fields and fields[0].years != exact[0].years and exact[0].start < _OPENING:
        return None
    return next(iter(now or fields or exact or own), None)


def _age_from_birth_date(note: str) -> tuple[Interval | None, str | None]:
    dates = find_dates(note)
    born, today = labelled(note, dates, _BIRTH_DATE), note_date(note, dates)
    if not born or not today or born.last > today.first:
        return None, None
    # A day's margin, as years differ in length.
    low, high = max(0, (today.first - born.last).days - 1), (today.last - born.first).days + 1
    return Interval(float(low / DAYS_IN["year"]), float(high / DAYS_IN["year"])), note[born.start : born.end]


def _introduced(note: str) -> re.Match[str] | None:
    found = _INTRODUCED.search(note, 0, 400)
    is_other = found and re.search(r"\b(?:his|her|their|by|with|to|of|has|had)\b", found[0], _FLAGS)
    return None if is_other else found


def _own_pronouns(note: str) -> list[str]:
    """Pronouns up to the first word for someone else, in sentences that do not follow such a word."""
    pronouns: list[str] = []
    follows_other = False
    for start, end in sentences(note):
        other = _SOMEONE_ELSE.search(note, start, end)
        if not follows_other:
            pronouns += _PRONOUN.findall(note, start, other.start() if other else end)
        follows_other = other is not None or (follows_other and bool(_PRONOUN.search(note, start, end)))
    return pronouns


def _sex(note: str, word: re.Match[str] | None, since: int) -> tuple[Sex | None, str | None]:
    stated = [found for found in (word, _SEX_FIELD.search(note)) if found]
    sexes = {_SEX_OF[found["word"].lower()] for found in stated}
    if len(sexes) > 1 or _SEX_IN_DOUBT.search(note):
        return None, None
    pronouns = _own_pronouns(note[since:])
    implied = {_SEX_OF[pronoun.lower()] for pronoun in pronouns}
    if stated:
        return (None, None) if implied and not implied & sexes else (sexes.pop(), stated[0]["word"])
    return (implied.pop(), pronouns[0]) if len(implied) == 1 else (None, None)
