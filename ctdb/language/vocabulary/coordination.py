"""Names that share words: "renal or hepatic impairment", "hepatitis B or C"."""

from ctdb.language.vocabulary.phrases import LONGEST_NAME, Phrase, Sense, Words, readings

_CONJUNCTIONS = frozenset({"and", "or", "nor", "/", "&"})
_JOINERS = _CONJUNCTIONS | {","}
_LABELS = frozenset("abcde1234")  # hepatitis B, type 2
_PREPOSITIONS = frozenset({"of", "to", "in", "the"})
_ADJECTIVE_ENDINGS = ("al", "ic", "ary", "ory", "ar", "ine")
_LONGEST_JOINER = 4  # , and / or
_LONGEST_PART = 4


def complete(words: Words, phrases: list[Phrase]) -> list[Phrase]:
    """The phrases, with one more for each bare part of a list, which is read as the full name."""
    done: list[Phrase] = []
    for phrase in phrases:
        if done and phrase.first < done[-1].stop:
            continue
        if len(phrase.name) == 1 and words.at(phrase.first - 1) not in _LABELS:
            done.append(phrase)  # one word has none to share
            continue
        _add(words, _with_label(words, phrase, done), done)
        while words.at(done[-1].stop) in _JOINERS and (part := _part_after(words, done[-1])):
            _add(words, part, done)
    return done


def _longest(words: list[str]) -> tuple[int, Sense | None]:
    """The longest name that the words begin with, and its sense if that needs no cue."""
    for length, senses in readings(words):
        return length, next((sense for sense in senses if not sense.spelling and not sense.near), None)
    return 0, None


def _whole(name: list[str]) -> Sense | None:
    length, sense = _longest(name)
    return sense if length == len(name) else None


def _with_label(words: Words, phrase: Phrase, done: list[Phrase]) -> Phrase:
    """In "type 1 or 2 diabetes", the phrase "diabetes" becomes "2 diabetes", read as type 2 diabetes."""
    first = phrase.first - 1
    if words.at(first) in _LABELS and words.at(first - 1) in _JOINERS and not (done and done[-1].stop > first):
        name = [words.at(_skip(words, first - 1, -1) - 1), words.at(first), *phrase.name]
        if sense := _whole(name):
            return Phrase(first, phrase.stop, name, sense)
    return phrase


def _skip(words: Words, place: int, step: int) -> int:
    """The nearest place in one direction that holds no joiner."""
    for _ in range(_LONGEST_JOINER):
        if words.at(place) not in _JOINERS:
            break
        place += step
    return place


def _part_after(words: Words, phrase: Phrase) -> Phrase | None:
    """The "C" of "hepatitis B or C", or the "lung" of "metastases to the liver and lung"."""
    first = _skip(words, phrase.stop, 1)
    rest = words.normal[first : first + LONGEST_NAME]
    for shared in range(len(phrase.name) - 1, 0, -1):
        head = phrase.name[:shared]
        labelled = phrase.name[shared] in _LABELS and _is_label(words, first)
        if labelled or phrase.name[shared] == words.at(first) == "type" or head[-1] in _PREPOSITIONS:
            length, sense = _longest(head + rest)
            if sense and length - shared > _longest(rest)[0]:
                return Phrase(first, first + length - shared, (head + rest)[:length], sense)
    return None


def _is_label(words: Words, place: int) -> bool:
    """Not the article of "hepatitis B or a fever", nor the count of "diabetes type 2, 1 stroke"."""
    if words.at(place) not in _LABELS or words.written[place] == "a":
        return False
    return words.at(place).isalpha() or words.at(place - 1) != ","


def _add(words: Words, phrase: Phrase, done: list[Phrase]) -> None:
    """Appends the phrase, after the bare parts before it that share its last words."""
    if len(phrase.name) > 1 and words.at(phrase.first - 1) in _JOINERS:
        done.extend(reversed(_parts_before(words, phrase, done)))
    done.append(phrase)


def _parts_before(words: Words, phrase: Phrase, done: list[Phrase]) -> list[Phrase]:
    """The "liver" and "renal" of "renal, liver or heart disease". They replace shorter readings in `done`."""
    parts: list[Phrase] = []
    first, in_list, missed = phrase.first, False, False
    while words.at(first - 1) in _JOINERS:
        stop = _skip(words, first - 1, -1) + 1
        if stop <= 0:
            break
        # A comma alone may end another item, as in "lesion in left lung, breast cancer".
        in_list = in_list or not _CONJUNCTIONS.isdisjoint(words.normal[stop:first])
        if not in_list and not words.written[stop - 1].lower().endswith(_ADJECTIVE_ENDINGS):
            break
        if part := _part_before(words, stop, phrase.name, done):
            parts.append(part)
            first = part.first
        elif missed or (done and done[-1].stop >= stop):
            break
        else:
            first, missed = stop - 1, True
    return parts


def _part_before(words: Words, stop: int, name: list[str], done: list[Phrase]) -> Phrase | None:
    taken = done[-1] if done else None
    for first in range(max(stop - _LONGEST_PART, 0), stop):
        replaces = taken is not None and taken.stop > first
        if (taken and replaces and (taken.first, taken.stop) != (first, stop)) or words.at(first - 1) == "the":
            continue
        for shared in range(1, len(name)):
            full = words.normal[first:stop] + name[shared:]
            sense = None if name[shared] in _PREPOSITIONS else _whole(full)
            if sense and sense.concept_id and not (taken and replaces and taken.sense.concept_id == sense.concept_id):
                if replaces:
                    done.pop()
                return Phrase(first, stop, full, sense)
    return None
