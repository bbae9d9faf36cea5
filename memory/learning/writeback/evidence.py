"""Finding a model's quote in what the user really wrote, and reading the words around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from memory.claims import entities
from memory.learning.writeback.exchanges import Exchange
from memory.text import languages, lowered, terms
from memory.text.languages import cue
from memory.text.terms import is_chatter

_REACH = 1000  # characters on either side of a quote
_LONGEST_CLAUSE = 300
_SENTENCE_END = re.compile(r"(?:[!?。！？؟\n]|\.(?!\w))+")
_PAUSE = re.compile(r"[,;，、]")
# Words in quotation marks that speak for themselves, a quoted line, or code.
_NOT_OWN = re.compile(r'["“][^"“”]*\b(?:i|my|aku|saya)\b[^"“”]*["”]|^>.*|```[\s\S]*?```', re.MULTILINE)
_WORD = re.compile(r"\w+")

SOMEONE_ELSE = "?"


@dataclass(frozen=True, kw_only=True)
class Quote:
    exchange: Exchange
    start: int
    end: int

    @property
    def text(self) -> str:
        """As the user wrote it, not as the model copied it."""
        return self.exchange.said.text[self.start : self.end]

    def around(self, value: str = "") -> "Passage":
        """The place in the quote where a value stands, or else its start."""
        offset = max(self.start - _REACH, 0)
        words = lowered(self.exchange.said.text[offset : self.end + _REACH])
        wanted = {form for word in entities.naming_words(value) for form in terms.forms(word)}
        places = (
            found.start()
            for found in _WORD.finditer(words, self.start - offset, self.end - offset)
            if wanted.intersection(terms.forms(terms.fold(found[0])))
        )
        return Passage(words=words, at=next(places, self.start - offset))


def locate(quote: str, exchanges: Sequence[Exchange]) -> Quote | None:
    """The latest place where these words stand, allowing for case and punctuation."""
    words = regex.findall(r"\w+", quote)
    if not words:
        return None
    pattern = regex.compile(
        terms.WORD_EDGE + r"\W{0,8}".join(map(regex.escape, words)) + terms.WORD_EDGE, regex.IGNORECASE
    )
    for exchange in reversed(exchanges):
        if found := pattern.search(exchange.said.text):
            return Quote(exchange=exchange, start=found.start(), end=found.end())
    return None


def clause_with(value: str, exchange: Exchange) -> Quote | None:
    found = locate(value, [exchange])
    return found and locate(found.around().clause[:_LONGEST_CLAUSE], [exchange])


@dataclass(frozen=True, kw_only=True)
class Passage:
    """One place in a message, in lower case."""

    words: str
    at: int

    @cached_property
    def _sentence(self) -> slice:
        return self._between([found.end() for found in _SENTENCE_END.finditer(self.words)])

    @cached_property
    def _clause(self) -> slice:
        ends = [found.end() for mark in (_SENTENCE_END, _PAUSE) for found in mark.finditer(self.words)]
        return self._between(ends + [found.start() for found in cue("new_clause").finditer(self.words)])

    def _between(self, edges: Sequence[int]) -> slice:
        return slice(
            max((edge for edge in edges if edge <= self.at), default=0),
            min((edge for edge in edges if edge > self.at), default=len(self.words)),
        )

    @property
    def sentence(self) -> str:
        return self.words[self._sentence].strip()

    @property
    def clause(self) -> str:
        return self.words[self._clause].strip()

    @property
    def clause_end(self) -> int:
        return int(self._clause.stop)

    @property
    def lead_in(self) -> str:
        """The clause, up to this place."""
        return self.words[self._clause.start : self.at].lstrip()

    @property
    def negation(self) -> str:
        """What a "not" before this place denies, from that word to the end of the clause. Empty if none."""
        lead_in = cue("no_denial").sub(lambda found: " " * len(found[0]), self.lead_in)
        own = max((found.start() for found in cue("self").finditer(lead_in)), default=0)
        found = cue("negates").search(lead_in, own)
        return self.clause[found.start() :].rstrip(" .,!") if found else ""

    @property
    def parts_with(self) -> bool:
        """ "I sold the car", and not the Vespa that the same breath goes on to."""
        before = re.search(rf"{cue('parts_with').pattern}(?: [\w']+){{0,2}} $", self.lead_in)
        after = re.match(
            rf"(?:[\w']+ ){{1,3}}{cue('parts_with').pattern}", self.words[self.at : self._clause.stop]
        )
        return bool(before or after) and not self.negation

    @property
    def is_question(self) -> bool:
        """Of "I'm a nurse, what do you do?", only the second half is."""
        bare = self.clause.rstrip(" .,!")
        is_unmarked = not self.sentence.endswith((".", "!")) and cue("asks_whether").search(bare)
        opening = _PAUSE.split(self.sentence)[0]
        is_in_question = self.sentence.endswith("?") and cue("asks_whether").match(opening)
        return bool(bare.endswith(("?", "？", "؟")) or is_unmarked or is_in_question)

    @property
    def is_earnest(self) -> bool:
        """Whether it is the writer's own, and no joke."""
        is_quoted = any(found.start() <= self.at < found.end() for found in _NOT_OWN.finditer(self.words))
        return not is_quoted and not cue("joking").search(self.words[self._sentence.start :])

    @property
    def is_supposed(self) -> bool:
        return bool(
            cue("unreal").search(self.words[self._sentence.start : self.at].strip())
            or cue("task").search(self.words)
        )

    @property
    def names_someone(self) -> bool:
        return any(self._people(self._clause.start, self.at))

    def whose(self) -> list[str]:
        """Whom the clause names before this place: the user, a role such as "sister", or someone else."""
        named = list(self._people(self._clause.start, self.at))
        # "My sister is a nurse, and lives in Bali" goes on about the sister.
        return named or list(self._people(self._sentence.start, self._clause.start))[:1]

    def _people(self, start: int, end: int) -> Iterator[str]:
        words = _WORD.findall(self.words, start, end)
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if role := entities.role(word):
                is_owned = cue("mine").fullmatch(word) or cue("self").fullmatch(after)
                if is_owned or not before or any(map(cue("mine").fullmatch, words[: words.index(word)][-2:])):
                    yield role
            elif (word == "me" or cue("self").fullmatch(word)) and not entities.role(before):
                yield from () if cue("reports").fullmatch(after) else (entities.USER,)
            elif cue("yours").fullmatch(word) and before != "thank" and after != "know":
                yield SOMEONE_ELSE
            elif cue("theirs").fullmatch(word) and not before:
                yield next(reversed(entities.roles_in(self.words[:start])), SOMEONE_ELSE)


def clauses(text: str) -> Iterator[tuple[str, Passage]]:
    """Each clause as it was written, and its start."""
    words, at = lowered(text), 0
    while at < len(words):
        passage = Passage(words=words, at=at)
        yield text[at : passage.clause_end].strip(" \n,.!"), passage
        at = passage.clause_end


def statements(text: str, *, is_answer: bool) -> Iterator[str]:
    """The clauses of a message that may state a fact: not its questions, pleasantries and reactions."""
    for clause, passage in clauses(text):
        subject = [
            word
            for word in entities.naming_words(cue("empty_words").sub(" ", passage.clause))
            if not is_chatter(word)
        ]
        is_personal = cue("own").search(passage.clause) or entities.roles_in(clause)
        is_reaction = cue("reacts").search(passage.clause) or cue("yours").search(passage.clause)
        is_telling = subject and (
            is_personal or (not is_reaction and (len(subject) > 1 or (is_answer and passage.at == 0)))
        )
        if is_telling and not passage.is_question:
            yield clause


def shows(name: str, text: str, exchange: Exchange) -> bool:
    """Whether a cue is there, or the message is in a language whose cues are not known."""
    return bool(cue(name).search(text)) or languages.is_unknown(exchange.said.text)
