"""Making a proposal of a small model's answer. It makes things up, so only the user's own words are kept."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter

from memory.claims import Claim, attributes, roles
from memory.claims.entities import USER
from memory.learning.writeback.known import Known
from memory.learning.writeback.outcomes import Outcome
from memory.learning.writeback.proposal import Proposal, ProposedFact, ProposedLesson, ProposedName
from memory.learning.writeback.small.lines import Line, opening
from memory.models import answers
from memory.models.answers import Phrase, Shape
from memory.state.channels import Feeling
from memory.text import lowered, terms
from memory.text.languages import cue

_LEFT_OVER = 3  # content words that its notes leave out of a line, from which the whole line is kept too


class _Note(Shape):
    who: Phrase
    what: Phrase
    value: Phrase


class _Answer(Shape):
    messages: dict[str, str]
    ended: str
    notes: list[_Note]
    feelings: list[Feeling]


_NOTE = TypeAdapter(_Note)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)


def before(known: Known) -> list[str]:
    """How the known facts read in the request and in the answer."""
    return [
        opening(each.value if each.attribute == attributes.SAID else each.wording) for each in known.facts
    ]


def parse(
    answer: str, *, said: Sequence[Line], known: Known, unread: int
) -> tuple[Proposal, Counter[Outcome]]:
    found = answers.json_object(answer, _Answer)
    labels = found["messages"] if isinstance(found.get("messages"), dict) else {}
    unkept = {line.turn for line in said if line.has("off_record")}
    meant = [line for line in said if line.turn not in unkept]
    rules = [line for line in meant if _is_rule(line, labels.get(opening(line.text)))]
    addressed = [line for line in meant if labels.get(opening(line.text)) == "instruction"]
    told = [line for line in meant if labels.get(opening(line.text)) == "fact" and line not in rules]
    ended = [
        fact for fact, text in zip(known.facts, before(known), strict=True) if text == found.get("ended")
    ]

    notes = answers.valid(_NOTE, found.get("notes"), len(said) * 4)
    noted = [fact for note in notes if (fact := _noted(note, told))]
    names = [
        ProposedName(turn=line.turn, quote=line.text, name=note.value)
        for note in notes
        if (note.who, note.what) == ("BOT", "name") and (line := _line_with(note.value, addressed))
    ]
    proposal = Proposal.model_construct(
        facts=[*_endings(ended, noted, meant, known), *noted, *_in_own_words(told, noted)],
        lessons=[_lesson(line, known) for line in rules if all(line.text != name.quote for name in names)],
        your_name=names[:1],
        feelings=answers.valid(_FEELING, found.get("feelings"), 2),
        casual=not told and not rules,
    )
    return proposal, Counter({"quote": len(notes) - len(noted) - len(names), "size": unread})


def _is_rule(line: Line, label: object) -> bool:
    """ "Stop using emoji" is one even if the model passes it over, as it often does."""
    return line.has("commands") or (label == "instruction" and line.has("instructs"))


def _lesson(line: Line, known: Known) -> ProposedLesson:
    """The line is its own rule. It takes the place of one that is in much the same words."""
    alike = (number for number, each in enumerate(known.rules, 1) if _is_alike(each.rule, line.text))
    return ProposedLesson(turn=line.turn, quote=line.text, change="changed", number=next(alike, 0))


def _is_alike(one: str, other: str) -> bool:
    subjects = (cue("instruction_words").sub(" ", lowered(each)) for each in (one, other))
    return terms.overlap(*subjects) > 0.5


def _line_with(words: str, said: Sequence[Line]) -> Line | None:
    return next((line for line in said if terms.share_present(words, line.text) == 1), None)


def _noted(note: _Note, told: Sequence[Line]) -> ProposedFact | None:
    line = _line_with(note.value, [each for each in told if note.what in each.attributes])
    if not line or roles.alone_in(note.value):
        return None
    if note.who.lower() == USER:
        is_anothers = roles.named_in(line.text) and not roles.of(note.what)  # such as a sister's job
        if is_anothers or note.what == attributes.DIED:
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
    ended: Sequence[Claim], noted: Sequence[ProposedFact], said: Sequence[Line], known: Known
) -> Iterator[ProposedFact]:
    """What the model says has ended, with its job title; and the old lines that state an outdated value."""
    causes = {fact: line.text for fact in ended for line in said if line.may_end}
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
