"""Whether a finding holds now, is over, and when it last held."""

import re
from dataclasses import dataclass, replace
from functools import cache

from ctdb.language.context.phrases import Phrases, any_of
from ctdb.language.data import table
from ctdb.language.facts import Interval, Mention, Span
from ctdb.language.notes.series import DOSE, TREATMENTS, Series
from ctdb.language.notes.times import Time
from ctdb.language.traits import has_trait

_REACH = 200
# What is more recent than this may be part of the present illness.
_PAST_DAYS = 28
_SECTION_TENSES = {
    "medications": "ongoing",
    "complaint": "present",
    **dict.fromkeys(("examination", "review of systems", "problems", "assessment", "assessment and plan"), "having"),
}
_EVENT = re.compile(any_of("event"), re.I)

# What ended is the thing named next, and not its reason: "completed radiation for breast cancer".
_LEAVES_ENDED = re.compile(
    r"[,:(]|\b(?:for|(?<!treatment )(?<!therapy )with|due|because|when|but|who|in|ago|w/)\b", re.I
)
_AUXILIARY = (
    r"(?:which|that|was|were|is|are|has|have|had|been|since|now|then|later|fully"
    r"|both|all|use|therapy|treatment|status|but|he|she)"
)
_BEFORE_TENSE = re.compile(rf"(?:[ ,:()-]{{1,4}}{_AUXILIARY}\b){{0,4}}[ ,:()-]{{1,4}}", re.I)
_AMOUNT = (
    r"(?:[ ,:(]{1,3}(?:for )?\d[\w./-]{0,12}(?: (?:packs?|cigarettes|a|per|day|years?|mg|daily|pack-years)){0,4}\)?)"
)
_AMOUNTS = re.compile(rf"(?:(?:/| a | per )day)?{_AMOUNT}{{0,2}}", re.I)  # "smoked[ 1 pack a day for 20 years], quit"
_BRACKETS = re.compile(r"\([^()]{0,80}\)")
_NEW_CLAUSE = re.compile(
    r"\b(?:but|who|presents?|presenting|presented|comes|admitted"
    r"|and (?:is|has|had|was|s?he|the|an?)|s?he (?!quit|stopped))\b",
    re.I,
)
_TIME_AFTER_COMMA = re.compile(
    r", (?:(?:which|was|last|most|recent|recently|the|dose|episode|cycle|given|first|diagnosed|started|treated|"
    r"completed|finished|stopped|discontinued|quit|resolved|ended|done|performed|in|on|about) ){0,6}\Z",
    re.I,
)
_ONSET = re.compile(
    r"\b(?:diagnos\w+|dx|since|start\w*|beg[ai]n\w*|onset|develop\w+|initiated|commenced|first|noticed|found|"
    r"presented|placed|implanted|prescribed|switched to)\b",
    re.I,
)
_OPENS_CLAUSE = re.compile(r"(?:^\W*|(?:,|\b(?:and|but|then|is)) )(?:(?:in|on|since|last|then) )?\W{0,3}\Z", re.I)
_BACK_TO_NOW = re.compile(r"\b(?:now|but|who|today|currently|history|has|is|presents)\b", re.I)
_NO_OBJECT = re.compile(r"[,:()]|\b(?:after|with|due|because|and|but|for|in|ago|last)\b", re.I)
_REPLACED = re.compile(r" (?:to|by|with)$", re.I)
_PURPOSE = re.compile(r"\b(?:for|with|of)\b", re.I)
# "on leuprolide, progressed through abiraterone": another verb has taken over.
_LEAVES_PRESENT = re.compile(
    r"\b(?:(?!inhaled|nebuli[sz]ed|needed|prescribed|combined|based|extended|delayed|unfractionated|fixed|pegylated)"
    r"[a-z]{3,}ed|instead|than|before)\b",
    re.I,
)
_ALL_OF_THEM = re.compile(r"[ ,(]{1,2}(?:both|all|have|were)\b", re.I)
_COORDINATION = re.compile(r",|\b(?:and|or)\b", re.I)


@dataclass(frozen=True, slots=True)
class Timing:
    """`words` are the spans that say so. `verb` says that a treatment is or was really given."""

    current: bool = False
    ended: bool = False
    days_ago: Interval | None = None
    words: tuple[Span, ...] = ()
    is_timed: bool = False
    is_past: bool = False
    verb: Span | None = None


@dataclass(frozen=True, slots=True)
class _Tense:
    start: int
    end: int
    name: str


@cache
def _phrases(side: str) -> Phrases[str]:
    return Phrases((row["phrase"], row["tense"]) for row in table("note_tenses") if row["side"] == side)


def _holds_now(tense: str, mention: Mention) -> bool:
    if mention.category == "procedure":
        return tense == "ongoing"
    return tense != "having" or not _EVENT.search(mention.text)


def _is_habit(mention: Mention) -> bool:
    """The past tense ends these: "she smoked", "she was breastfeeding"."""
    return mention.category == "behaviour" or (mention.category == "state" and has_trait(mention.concept_id, "passing"))


class Clock:
    """The tenses and times of one sentence."""

    def __init__(self, note: str, sentence: Span, series: dict[Mention, Series], times: list[Time]) -> None:
        self._note, self._sentence, self._series, self._times = note, sentence, series, times
        self._mentions = list(series)
        self._before, self._after = self._tenses("before"), self._tenses("after")

    def timing(self, mention: Mention, section: str | None) -> Timing:
        tense = self._tense_after(mention) or self._tense_before(mention)
        name = tense.name if tense else _SECTION_TENSES.get(section or "", "open")
        if mention.category in ("drug", "procedure") and name in ("having", "present", "ongoing"):
            is_left = tense and _LEAVES_PRESENT.search(self._note, tense.end, mention.start)
            if (
                (is_left or name == "having")
                and section != "medications"
                and not (tense and tense.start > mention.start)
            ):
                name = "open"
        timing = self._timing(mention, section, tense, name)
        if name == "past" and _is_habit(mention):
            timing = replace(timing, is_past=True)
        is_given = tense and name in ("ongoing", "past", "perfect", "ended", "begun")
        return replace(timing, verb=(tense.start, tense.end)) if tense and is_given else timing

    def _timing(self, mention: Mention, section: str | None, tense: _Tense | None, name: str) -> Timing:
        name = "open" if name == "begun" else name
        if name in ("having", "present", "ongoing"):
            name = "present" if _holds_now(name, mention) else "open"
        ended = name == "ended" or section == (
            "past medications" if mention.category in TREATMENTS else "resolved problems"
        )
        words: list[Span] = [(tense.start, tense.end)] if tense and ended else []
        time = self._time_after(mention) or self._time_before(mention)
        if time is None:
            return Timing(name == "present" and not ended, ended, None, tuple(words))
        words.append((time.start, time.end))
        if time.lasting:
            # "Ticagrelor for 12 months" may be a course that is over.
            has_lasted = name == "perfect" or (name == "open" and mention.category not in TREATMENTS)
            holds = name == "present" or time.until_now or (has_lasted and _holds_now("present", mention))
            return Timing(holds and not ended, ended, None, tuple(words), True)
        days = time.days_ago
        low = tense.start if tense and tense.start < mention.start and name == "open" else mention.start
        onset = _ONSET.search(self._note, min(low, max(0, time.start - 7)), max(time.end, mention.start))
        if onset and not ended:
            # It began then, so it last held at some time since.
            holds = name == "present" or (onset[0].lower() == "since" and _holds_now("having", mention))
            return Timing(holds, False, None if holds or not days else Interval(0, days.high), tuple(words), True)
        is_today = days is not None and days.high is not None and days.high <= 1
        is_stated_now = days is not None and days.low == 0 and name == "present" and time.start < mention.start
        is_past = days is None or (days.low or 0) >= _PAST_DAYS
        return Timing((is_today or is_stated_now) and not ended, ended, days, tuple(words), True, is_past)

    def _tenses(self, side: str) -> list[_Tense]:
        found = (
            _Tense(start, end, name) for start, end, (name, *_) in _phrases(side).find(self._note, *self._sentence)
        )
        named = [(each.start, each.end) for each in self._mentions] + [(each.start, each.end) for each in self._times]
        return [
            t for t in found if not any(low <= t.start < high and high - low > t.end - t.start for low, high in named)
        ]

    def _tense_before(self, mention: Mention) -> _Tense | None:
        for tense in reversed(self._before):
            if tense.start > mention.start:
                continue
            if tense.start == mention.start and any(0 < tense.start - each.end < 2 for each in self._before):
                continue  # in "no longer smokes" the mention is a verb, and the word before it decides
            if tense.name != "ended":
                return tense
            follows_its_own = any(_BEFORE_TENSE.fullmatch(self._note, m.end, tense.start) for m in self._mentions)
            is_adjacent = mention.start - tense.end < 2
            if is_adjacent or not (follows_its_own or _LEAVES_ENDED.search(self._note, tense.end, mention.start)):
                return tense
        return None

    def _tense_after(self, mention: Mention) -> _Tense | None:
        amounts = _AMOUNTS.match(self._note, mention.end)
        starts = {mention.end, amounts.end() if amounts else mention.end}
        if mention.category in TREATMENTS or _ALL_OF_THEM.match(self._note, self._series[mention].last.end):
            ends = (mention.end, self._series[mention].last.end)
            starts |= {*ends, *(dose.end() for end in ends if (dose := DOSE.match(self._note, end)))}
        for tense in reversed(self._after):
            if self._note[tense.start : tense.end].lower() == "daily" and self._follows_past(mention):
                continue  # "took aspirin daily"
            if 0 < tense.start - mention.end < _REACH and any(
                _BEFORE_TENSE.fullmatch(self._note, start, tense.start) for start in starts
            ):
                # In "asthma, stopped smoking" the word belongs to the next mention.
                is_taken = any(
                    self._is_object(tense, other) for other in self._mentions if other.concept_id != mention.concept_id
                )
                if not is_taken:
                    return tense
        return None

    def _follows_past(self, mention: Mention) -> bool:
        before = self._tense_before(mention)
        return before is not None and before.name in ("past", "ended")

    def _is_object(self, tense: _Tense, mention: Mention) -> bool:
        if tense.name == "ended" and _REPLACED.search(self._note, tense.start, tense.end):
            return False  # in "A was changed to B" it is A that ended
        gap = self._note[tense.end : mention.start]
        return 0 < mention.start - tense.end < 30 and not _NO_OBJECT.search(gap)

    def _time_after(self, mention: Mention) -> Time | None:
        time = next((time for time in self._times if time.start >= mention.end), None)
        if time is None or time.start - mention.end > _REACH:
            return None
        whole = self._note[mention.end : time.start]
        gap = _TIME_AFTER_COMMA.sub(" ", _BRACKETS.sub("", whole))
        if "," in gap or _NEW_CLAUSE.search(gap) or self._leads(time):
            return self._time_of_ending(mention, time)
        between = [m for m in self._mentions if mention.end <= m.start < time.start]
        if any(m.concept_id != mention.concept_id and m.text in gap for m in between):
            # "radiation for lymphoma 3 months ago" dates the radiation; "diabetes with a stroke last year" the stroke.
            is_treatment = mention.category in TREATMENTS and not _COORDINATION.search(gap) and _PURPOSE.search(gap)
            return time if is_treatment else None
        return self._time_of_ending(mention, time) or time

    def _time_of_ending(self, mention: Mention, time: Time) -> Time | None:
        """In "smoked for 20 years, quit 5 years ago" the time that counts is that of the ending."""
        tense = self._tense_after(mention)
        if tense is None or tense.name != "ended":
            return None
        return next((each for each in self._times if 0 <= each.start - tense.end < 12), None)

    def _leads(self, time: Time) -> bool:
        """Whether the time opens a clause of its own: "..., and 2 days ago he fell"."""
        before = self._note[max(self._sentence[0], time.start - 16) : time.start]
        goes_on = self._note[time.end : self._sentence[1]].lstrip(" ,*]")[:1].isalpha()
        is_history = time.lasting and self._note[time.start : time.end].lower().endswith(("history", "hx"))
        return goes_on and (is_history or bool(_OPENS_CLAUSE.search(before)))

    def _time_before(self, mention: Mention) -> Time | None:
        time = next((time for time in reversed(self._times) if time.end <= mention.start), None)
        if time is None or mention.start - time.end > _REACH:
            return None
        gap = self._note[time.end : mention.start]
        is_first = not any(time.end <= other.start < mention.start for other in self._mentions)
        return time if is_first and self._leads(time) and not _BACK_TO_NOW.search(gap) else None
