"""Finding a request's phrases, and telling those that say when from those that say what. Their kinds:

rule                  every so many minutes, days, months and so on
every, starts, until  a marker, which becomes the role of the phrase after it
day                   a day or a piece of one: "Friday", "next week", "the 20th"
after                 so long from now
length                so long, which may be how long a rule lasts, or only how long a walk is
clock                 a time, which may leave open which half of the day it is in
part                  a part of the day, which settles that or stands for a usual hour
zone                  whose clock it is
text                  words that look like a time and are not
unclear               words that could be taken in two ways

One that `is_weak` says when only beside another, or as the request's first words. One that
`only_follows` must come after the other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from memory.companion.reminders.phrases.vocabulary import Fields, phrases
from memory.companion.reminders.when import UnclearTime
from memory.text import lowered, one_line, zones
from memory.text.languages import Language, cue, known

Link = Literal["beside", "comma", "and", "to"]

OPENER = "\x00"  # in place of each letter of "remind me"
_MARKERS = ("every", "starts", "until")
_START = re.compile(r"(?<![\w$#])(?<!\d[.,:/])\w|@")


@dataclass(frozen=True, kw_only=True)
class Found:
    kind: str
    start: int
    end: int
    fields: Fields
    language: Language
    role: str | None = None
    link: Link | None = None  # to the phrase before it, if no other words are between them


@dataclass(frozen=True, kw_only=True)
class Request:
    written: str
    words: str  # the same in lower case, with "remind me" struck out
    now: datetime

    @classmethod
    def of(cls, request: str, now: datetime) -> "Request":
        written = one_line(request.replace(OPENER, " "))
        words = lowered(written).replace("–", "-").replace("—", "-")
        words = cue("opens_reminder").sub(lambda match: OPENER * len(match[0]), words)
        return cls(written=written, words=words, now=now)

    @property
    def language(self) -> Language:
        """The one that has most of its small words."""
        words = lowered(self.written).split()
        return max(known(), key=lambda each: sum(_is_small_word(word, each) for word in words))

    def is_first(self, found: Found) -> bool:
        """Whether it comes straight after "remind me", or with nothing before it."""
        before = self.words[: found.start].rpartition(OPENER)[2]
        return not cue("joins_reminder").sub("", before).strip(" ,:")

    def unclear(self, *found: Found) -> UnclearTime:
        spans = sorted({(each.start, each.end) for each in found})
        return UnclearTime("unclear", ", ".join(self.written[start:end] for start, end in spans))

    def ambiguous(self, found: Found, wordings: Sequence[str]) -> UnclearTime:
        """Offer the request with each wording in place of a phrase, but for its marker."""
        before, after = self.written[: found.start], self.written[found.end :]
        if found.role:
            before += f"{self.written[found.start :].split()[0]} "
        readings = {each: f"{before}{each}{after}" for each in wordings}
        return UnclearTime("ambiguous", self.written[found.start : found.end], readings)


def _is_small_word(word: str, language: Language) -> bool:
    return word in language.lists["function_words"] or word == language.time["schedule_words"]["at"]


def find(request: Request) -> tuple[list[Found], list[Found]]:
    """The phrases that say when, and those that are plainly part of what it is about."""
    found = list(_scan(request))
    if unclear := [each for each in found if each.kind == "unclear"]:
        raise request.unclear(*unclear)
    times: list[Found] = []
    text = [each for each in found if each.kind == "text"]
    for group in _groups(request, [each for each in found if each.kind != "text"]):
        first, last = group[0], group[-1]
        if _is_part_before_noun(request, group):  # "6am morning run"
            text.append(_as_hint(group.pop()))
        if len(group) == 1 and first.fields.get("is_weak") and not request.is_first(first):
            text += [_as_hint(last)] if first.kind == "part" else []
        elif len(group) == 1 and first.kind == "length" and _is_how_long(request, first, found):
            text.append(first)
        elif _is_set_apart(request, first):
            if not times or not _answers(group) <= _answers(times):
                raise request.unclear(*group)
            text += group
        else:
            times += group
    return times, text


def _scan(request: Request) -> Iterator[Found]:
    """From left to right, the longest phrase that begins at each word."""
    end = 0
    for start in (each.start() for each in _START.finditer(request.words)):
        found = [] if start < end else list(_phrases_at(request.words, start))
        if found:
            yield (longest := max(found, key=lambda each: each.end))
            end = longest.end


def _phrases_at(words: str, start: int) -> Iterator[Found]:
    for phrase in phrases():
        if match := phrase.pattern.match(words, start):
            fields, kind = phrase.fields(match), phrase.fixed["kind"]
            if "place" not in fields or zones.find(fields["place"]):
                language = phrase.vocabulary.language
                yield Found(kind=kind, start=start, end=match.end(), fields=fields, language=language)


def _groups(request: Request, found: Sequence[Found]) -> list[list[Found]]:
    """The runs of phrases with only joining words between them. A marker of nothing is left over."""
    groups: list[list[Found]] = []
    for before, each in zip([None, *found], found, strict=False):
        if before and before.kind in _MARKERS and _link(request.words[before.end : each.start]) == "beside":
            if each.kind in _MARKERS:
                raise request.unclear(before, each)
            each = replace(
                each, role=before.kind, start=before.start, fields=each.fields | {"is_weak": False}
            )
        if each.kind in _MARKERS:
            continue
        link = _link(request.words[groups[-1][-1].end : each.start]) if groups else None
        if link is None and each.fields.get("only_follows") and not (each.role or request.is_first(each)):
            continue  # "pay 12.50 tomorrow"
        if link is None:
            groups.append([])
        groups[-1].append(replace(each, link=link))
    return groups


def _link(gap: str) -> Link | None:
    rest = cue("leads_to_time").sub("", gap).strip(" .:()")
    if not rest.strip(", "):
        return "comma" if rest else "beside"
    rest = rest.strip(", ")
    if rest in ("&", "+", "/") or cue("lists_times").fullmatch(rest):
        return "and"
    return "to" if rest == "-" or cue("spans_times").fullmatch(rest) else None


def _as_hint(part: Found) -> Found:
    """A part of the day that is text, as in "morning run", still speaks against the other half."""
    return replace(part, fields={"leans": part.fields["part"], "needs_clock": True})


def _is_part_before_noun(request: Request, group: Sequence[Found]) -> bool:
    last = group[-1]
    follows_clock = len(group) > 1 and "half" in group[-2].fields
    is_bare_part = last.kind == "part" and "is_weak" in last.fields
    return follows_clock and is_bare_part and bool(request.words[last.end :].strip(" .!?"))


def is_short(found: Found) -> bool:
    """Whether a length or a rule is in minutes and hours."""
    length = found.fields.get("length") or [(1, found.fields["unit"])]
    return all(unit in ("minute", "hour") for _, unit in length)


def _is_how_long(request: Request, length: Found, found: Sequence[Found]) -> bool:
    """As in "at 6 walk for 20 minutes"."""
    is_timed = any(each.kind in ("clock", "part", "after") for each in found)
    may_end_rule = any(each.kind == "rule" and is_short(each) for each in found)
    stands_alone = request.is_first(length) or request.words[: length.start].endswith(", ")
    return is_short(length) and is_timed and not may_end_rule and not stands_alone


def _is_set_apart(request: Request, first: Found) -> bool:
    """As in "tickets for Friday", "the 3pm train" and "the party is on Friday"."""
    if request.is_first(first) or first.role or first.kind == "length":
        return False
    return bool(cue("sets_time_apart").search(request.words[: first.start].rstrip()))


def _answers(found: Sequence[Found]) -> set[str]:
    """Which of the day and the time these say."""
    by_kind = {"after": {"day", "time"}, "rule": {"day"}, "day": {"day"}, "clock": {"time"}, "part": {"time"}}
    answers = {answer for each in found for answer in by_kind.get(each.kind, ())}
    return answers | {"day" for each in found if each.role == "every"}
