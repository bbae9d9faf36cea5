"""Making a proposal of a small model's answer. It makes things up, so only the user's own words are kept."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from pydantic import TypeAdapter

from memory.claims import Claim, attributes, roles
from memory.claims.entities import USER
from memory.learning.writeback.known import Known
from memory.learning.writeback.outcomes import Outcome
from memory.learning.writeback.proposal import Proposal, ProposedFact, ProposedLesson, ProposedName
from memory.learning.writeback.small.earlier import Earlier
from memory.learning.writeback.small.lines import Line
from memory.lessons import LONGEST_RULE
from memory.models import answers
from memory.models.answers import Phrase, Shape
from memory.state.channels import Feeling
from memory.text import lowered, sensitive, terms
from memory.text.languages import cue

_LEFT_OVER = 3  # content words that its notes leave out of a line, from which the whole line is kept too


class _Note(Shape):
    who: Phrase
    what: Phrase
    value: Phrase


class _Answer(Shape):
    ended: str
    notes: list[_Note]
    feelings: list[Feeling]


_TURN = attrgetter("turn")
_NOTE = TypeAdapter(_Note)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)


def parse(
    answer: str, *, said: Sequence[Line], known: Known, before: Earlier, unread: int
) -> tuple[Proposal, Counter[Outcome]]:
    found = answers.json_object(answer, _Answer)
    bursts = {turn: " ".join(each.text for each in group) for turn, group in itertools.groupby(said, _TURN)}
    unkept = {line.turn for line in said if line.is_private or sensitive.is_secret(bursts[line.turn])}
    meant = [line for line in said if line.turn not in unkept]
    told = [line for line in meant if line.is_told]
    picked = [each for text, each in before.may_have_ended.items() if text == found.get("ended")]
    ended = {fact: line.text for fact, line in (*before.ended.items(), *picked) if line in meant}

    notes = answers.valid(_NOTE, found.get("notes"), len(said) * 4)
    naming = [line for line in meant if cue("names_the_bot").search(lowered(line.text))]
    noted = [fact for note in notes if (fact := _noted(note, [each for each in told if each not in naming]))]
    names = [
        ProposedName(turn=line.turn, quote=line.text, name=note.value)
        for note in notes
        if note.what == "name" and (line := _line_with(note.value, naming))
    ]
    rules = [line for line in meant if line.is_rule and all(line.text != name.quote for name in names)]
    proposal = Proposal.model_construct(
        facts=[*_endings(ended, noted, known), *noted, *_in_own_words(told, noted)],
        lessons=list(_lessons(rules, before)),
        your_name=names[:1],
        feelings=answers.valid(_FEELING, found.get("feelings"), 2),
        casual=not told and not rules,
    )
    return proposal, Counter({"quote": len(notes) - len(noted) - len(names), "size": unread})


def _lessons(rules: Sequence[Line], before: Earlier) -> Iterator[ProposedLesson]:
    """A burst's lines make one rule, if they fit. A repeal is kept only in place of what it repeals."""
    groups: list[list[Line]] = []
    for line in rules:
        joined = [*groups[-1], line] if groups and groups[-1][0].turn == line.turn else []
        if joined and len(" ".join(each.text for each in joined)) <= LONGEST_RULE:
            groups[-1] = joined
        else:
            groups.append([line])
    for said in groups:
        number = next((before.reversed_by[line] for line in said if line in before.reversed_by), 0)
        if number or any(line.purpose == "rule" for line in said):
            yield ProposedLesson(
                turn=said[0].turn,
                quote=max((line.text for line in said), key=len),
                rule=" ".join(line.text for line in said),
                change="changed",
                number=number,
            )


def _line_with(words: str, said: Sequence[Line]) -> Line | None:
    return next((line for line in said if terms.share_present(words, line.text) == 1), None)


def _noted(note: _Note, told: Sequence[Line]) -> ProposedFact | None:
    line = _line_with(note.value, [each for each in told if note.what in each.attributes])
    if line and note.what == "name" and len(named := roles.named_in(line.text)) == 1:  # "my cat's name is"
        note = _Note(who=USER, what=named[0], value=note.value)
    if not line or roles.alone_in(note.value) or not line.may_give(note.what, note.value):
        return None
    if note.who.lower() == USER:
        is_anothers = roles.named_in(line.text) and not roles.of(note.what)  # such as a sister's job
        is_own = line.after or cue("own").search(lowered(line.text)) or not line.text[0].isupper()
        if is_anothers or not is_own or note.what == attributes.DIED:
            return None
    elif not _line_with(note.who, [line]):
        return None
    return ProposedFact(
        turn=line.turn,
        quote=line.text,
        subject=note.who,
        attribute=note.what,
        value=note.value,
        type=line.attributes[note.what],
        when=line.text if note.what in attributes.CIRCUMSTANCES else "",
    )


def _endings(
    ended: Mapping[Claim, str], noted: Sequence[ProposedFact], known: Known
) -> Iterator[ProposedFact]:
    """What the model says has ended, with its job title; and the old lines that state an outdated value."""
    causes = dict(ended)
    for fact, new in itertools.product(known.facts, noted):
        is_rival = (fact.subject, fact.attribute) == (new.subject, new.attribute) and fact.value != new.value
        if is_rival and attributes.is_single_valued(fact.attribute):
            causes[fact] = new.quote
    for number, fact in enumerate(known.facts, 1):
        for over, quote in causes.items():
            is_title = over in ended and {fact.attribute, over.attribute} == {"job", "employer"}
            is_its_line = fact.attribute == attributes.SAID and fact.quote == over.quote
            if (fact in ended or is_title or is_its_line) and fact.subject_key in (over.subject_key, USER):
                yield ProposedFact(quote=quote, change="ended", number=number)
                break


def _in_own_words(told: Sequence[Line], noted: Sequence[ProposedFact]) -> Iterator[ProposedFact]:
    for line in told:
        values = " ".join(each.value for each in noted if each.quote == line.text)
        left_over = set(terms.content_words(line.text)) - set(terms.words(values))
        if not line.is_note and (not values or len(left_over) >= _LEFT_OVER):
            yield ProposedFact(turn=line.turn, quote=line.text, attribute=attributes.SAID, value=line.text)
