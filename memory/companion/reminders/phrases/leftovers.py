"""What is left of a request without its time: checking that none of it says when, and making it the text."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import cache

from memory.companion.reminders.phrases.finding import OPENER, Found, Request
from memory.companion.reminders.when import UnclearTime
from memory.text import languages, lowered, one_line, zones
from memory.text.languages import cue

_PUNCTUATION = " ,.:;-–—?!"
_WORD = re.compile(r"[$#€£]?\w+(?:[.,:/'-]\w+)*%?")
_NEAR = 0.8  # of 1, for a misspelling


def check(
    request: Request, times: Sequence[Found], text: Sequence[Found], *, has_day: bool, has_time: bool
) -> None:
    """Raise UnclearTime if anything that may say when has not been accounted for."""
    masked = _masked(request, times, text)
    cues = [
        "time_word",
        "beside_time",
        *["stands_for_day"] * (not has_day),
        *["stands_for_time"] * (not has_time),
    ]
    left = [match[0] for name in cues for match in cue(name).finditer(masked)]
    words = _WORD.findall(masked)
    left += [*_stray_numbers(words), *filter(_is_misspelt, words), *_zone_names(request, times, words)]
    if left:
        said = dict.fromkeys(one_line(each.replace("xtime", "")).strip(_PUNCTUATION) for each in left)
        raise UnclearTime("unclear", ", ".join(said))


def text_of(request: Request, times: Sequence[Found]) -> str:
    """What the reminder is about: the request without its time, or the words that lead up to that."""
    kept = [
        "" if lower == OPENER else each for each, lower in zip(request.written, request.words, strict=True)
    ]
    pieces, end = [], 0
    for each in times:
        if not each.link:
            pieces.append(_without_last("".join(kept[end : each.start])))
        end = each.end
    pieces.append("".join(kept[end:]).lstrip(".,)"))
    text = one_line(" ".join(pieces)).strip(_PUNCTUATION)
    while (joining := cue("joins_reminder").match(lowered(text))) and text[joining.end() :][:1] != "-":
        text = text[joining.end() :].lstrip(_PUNCTUATION)
    return text


def _without_last(piece: str) -> str:
    words = piece.rstrip(_PUNCTUATION + "(").split()
    while words and cue("leads_to_time").fullmatch(lowered(words[-1])):
        words.pop()
    return " ".join(words).rstrip(_PUNCTUATION)


def _masked(request: Request, times: Sequence[Found], text: Sequence[Found]) -> str:
    """The request with "xtime" for each phrase that says when, and "xtext" for each that plainly doesn't."""
    pieces, end = [], 0
    masks = [(each, "xtime") for each in times] + [(each, "xtext") for each in text]
    for each, mask in sorted(masks, key=lambda pair: pair[0].start):
        pieces += ["" if each.link and mask == "xtime" else request.words[end : each.start], mask]
        end = each.end
    return one_line(" ".join([*pieces, request.words[end:]]).replace(OPENER, " "))


def _stray_numbers(words: Sequence[str]) -> Iterator[str]:
    """A number is text if it counts something, as in "buy 2 tickets", or names it, as in "room 12"."""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if not word[0].isdigit() or cue("measure").fullmatch(word) or cue("numbered").fullmatch(before):
            continue
        is_counted = after.isalpha() and after != "xtime" and not cue("joins_reminder").fullmatch(after)
        is_led_up_to = (
            before == "xtime"
            or cue("leads_to_time").fullmatch(before)
            or cue("spans_times").fullmatch(before)
        )
        if not (word.isdecimal() and is_counted and not is_led_up_to) and not cue("measure").fullmatch(
            f"{word} {after}"
        ):
            yield word


@cache
def _listed(name: str) -> list[str]:
    return [word for each in languages.known() for word in each.time["schedule_words"].get(name, "").split()]


def _is_misspelt(word: str) -> bool:
    if word in languages.all_of("function_words") or word in _listed("spelt_rightly"):
        return False
    alike = [each for each in _listed("often_misspelt") if each[0] == word[0]]
    return word not in alike and "'" not in word and bool(difflib.get_close_matches(word, alike, 1, _NEAR))


def _zone_names(request: Request, times: Sequence[Found], words: Sequence[str]) -> Iterator[str]:
    """A place or an abbreviation just after a clock, as in "9am London" and "9am NPT"."""
    for clock in (each for each in times if each.kind == "clock"):
        following = _WORD.findall(request.written[clock.end :])[:3]
        if following and cue("leads_to_time").fullmatch(following[0].lower()):
            del following[0]
        if following and (name := following[0]).lower() in words:
            is_abbreviation = name.isupper() and name.endswith("T") and 1 < len(name) < 6
            is_place = any(zones.find(each) for each in (name, " ".join(following[:2])))
            if is_abbreviation or (is_place and name.lower() not in _listed("not_places")):
                yield name
