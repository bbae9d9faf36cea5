"""Reading a question: what it is about, whose words it wants, and from when and where."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.archive import Message, Role
from memory.archive.traits import Traits, is_question
from memory.recall import bridging
from memory.text import clip, languages, one_line, periods, sentences, terms
from memory.text.languages import cue
from memory.text.periods import Period
from memory.text.terms import is_chatter

_READ_TOKENS = 500  # of a long paste, from its two ends
_FOLLOW_UP_WORDS = 3  # a question with more words of its own stands alone
_CONTEXT_TOKENS = 60
_MOST_KEYWORDS = 60
_MOST_BRIDGED = 14  # a longer text has words enough
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s)\W*\w+")


@dataclass(frozen=True, kw_only=True)
class Keyword:
    word: str
    forms: tuple[str, ...]  # the terms that count as it
    bridged: Mapping[str, float] = field(default_factory=dict)  # and those that may, with their weights
    is_borrowed: bool = False  # from the turns before a follow-up


@dataclass(frozen=True, kw_only=True)
class Question:
    text: str
    context: str  # the turns that a follow-up leans on
    keywords: list[Keyword]
    period: Period | None
    maybe_platforms: list[str]  # words that stand where a platform's name would
    role: Role | None  # "what did I say", "what did you suggest"
    is_asking: bool  # rather than stating, or listing words to search for
    asks_time: bool
    asks_number: bool
    looks_back: bool  # it asks about the past, or about someone, and deserves all the evidence that fits
    wants_portrait: bool
    is_small_talk: bool  # it needs no memories

    @property
    def terms(self) -> list[str]:
        """Its own, and then their translations."""
        keywords = self.keywords[:_MOST_KEYWORDS]
        translated = (
            form
            for each in keywords
            for form, weight in each.bridged.items()
            if weight == bridging.TRANSLATION
        )
        return [*(form for each in keywords for form in each.forms), *translated]


def read(query: str, now: datetime, recent: Sequence[Message] = ()) -> Question:
    """Read a question. `now` is in the asker's zone, and `recent` is the talk so far, oldest first."""
    text = one_line(clip(query, _READ_TOKENS))
    lowered = text.lower()
    period = periods.find(lowered, now)
    # "Yesterday" meant another day in every older message. A date may be written in the one that is sought.
    subject = lowered.replace(period.phrase, " ") if period and period.is_relative else lowered
    words = terms.words(subject)
    language = languages.of_words(terms.words(lowered))

    names = terms.written_as_names(text if len(words) == 1 else _SENTENCE_START.sub(" ", text))
    keywords = _keywords(words, language, [] if text.isupper() and len(words) > 1 else names)
    is_only_chatter = all(is_chatter(keyword.word) and keyword.word not in names for keyword in keywords)

    context = ""
    if recent and not period and len(keywords) <= _FOLLOW_UP_WORDS and cue("refers_back").search(lowered):
        context = " ".join(one_line(clip(message.text, _CONTEXT_TOKENS)) for message in recent[-2:])
    is_follow_up = bool(context) and (not is_only_chatter or not keywords)
    if is_follow_up:
        own = {keyword.word for keyword in keywords}
        keywords += [
            Keyword(word=keyword.word, forms=keyword.forms, is_borrowed=True)
            for keyword in _keywords(terms.words(context), languages.detect(context), [])
            if keyword.word not in own and not is_chatter(keyword.word)
        ]
    elif not keywords and not period:  # "who is will": small words are all that it has
        keywords = [_keyword(word, language, is_name=True) for word in dict.fromkeys(words)]

    is_framed = not languages.all_of("framing_words").isdisjoint(words)
    is_asking, wants_portrait = Traits.of(text).asks > 0.5, bool(cue("asks_portrait").search(lowered))
    is_of_earlier_days = period is not None and period.start.date() < now.date()
    wants_advice = cue("asks_advice").search(lowered) and not cue("past").search(lowered)
    looks_back = (
        bool(cue("recalls").search(lowered))
        or (is_asking and is_of_earlier_days)
        or (not wants_advice and (_looks_back(text, is_asking=is_asking) or (is_asking and is_follow_up)))
    )
    needs_memories = is_follow_up or is_framed or _asks_who(text, words) or (looks_back and bool(period))
    return Question(
        text=text,
        context=context if is_follow_up else "",
        keywords=keywords,
        period=period,
        maybe_platforms=[
            word
            for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
            if cue("on_platform").fullmatch(before) or cue("after_platform").fullmatch(after)
        ],
        role="assistant" if cue("bots").search(lowered) else "user" if cue("own").search(lowered) else None,
        is_asking=is_asking,
        looks_back=looks_back,
        wants_portrait=wants_portrait,
        asks_time=bool(cue("asks_time").search(lowered)),
        asks_number=bool(cue("asks_number").search(lowered)),
        is_small_talk=is_only_chatter and not needs_memories,
    )


def _looks_back(text: str, *, is_asking: bool) -> bool:
    """A question that ends some news of one's own, such as "how about you?", does not."""
    asked = " ".join(each for each in sentences(text.lower()) if is_question(each))
    is_own, is_past = cue("own").search(asked), cue("past").search(asked)
    names_someone = any(word.istitle() for word in _SENTENCE_START.sub(" ", text).split())
    return bool(is_own or is_past or names_someone) if is_asking else bool(is_own and is_past)


def _keywords(words: Sequence[str], language: str | None, names: Sequence[str]) -> list[Keyword]:
    plain = languages.all_of("function_words", "framing_words")
    found = [
        _keyword(word, language, is_name=word in names)
        for word in dict.fromkeys(words)
        if word in names or (word not in plain and plain.isdisjoint(_respelt(word)))
    ]
    if len(found) > _MOST_BRIDGED:
        return found
    pairs = list(itertools.pairwise(words))
    return [
        replace(
            each,
            bridged=bridging.terms_for(
                each.word, [" ".join(pair) for pair in pairs if each.word in pair], language
            ),
        )
        for each in found
    ]


def _keyword(word: str, language: str | None, *, is_name: bool) -> Keyword:
    forms = tuple(terms.forms(word, language))
    return Keyword(word=word, forms=(*forms, terms.name_term(word)) if is_name else forms)


def _respelt(word: str) -> list[str]:
    return [language.respellings.get(word, word) for language in languages.known()]


def _asks_who(text: str, words: Sequence[str]) -> bool:
    return bool(cue("asks").search(text.lower())) and not languages.all_of("names").isdisjoint(words[1:])
