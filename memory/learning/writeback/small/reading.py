"""Making a proposal of a small model's answer. It makes things up, so only the user's own words are kept."""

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
from memory.text import terms

_LEFT_OVER = 3  # content words that its notes leave out of a line, from which the whole line is kept too


class _Note(Shape):
    who: Phrase
    what: Phrase
    value: Phrase


class _Answer(Shape):
    messages: dict[str, str]
    before: dict[str, str]
    notes: list[_Note]
    feelings: list[Feeling]


_NOTE = TypeAdapter(_Note)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)


def before(known: Known) -> list[str]:
    """How the known facts, and then the rules, read in the request and in the answer."""
    facts = [each.value if each.attribute == attributes.SAID else each.wording for each in known.facts]
    return [opening(each) for each in (*facts, *(rule.rule for rule in known.rules))]


def parse(
    answer: str, *, said: Sequence[Line], known: Known, unread: int
) -> tuple[Proposal, Counter[Outcome]]:
    found = answers.json_object(answer, _Answer)
    labels, verdicts = (
        each if isinstance(each, dict) else {} for each in map(found.get, ("messages", "before"))
    )
    unkept = {line.turn for line in said if line.has("off_record")}
    meant = [line for line in said if line.turn not in unkept]
    # "Stop using emoji" is a lesson even if the model passes it over, as it often does.
    rules = [
        line for line in meant if labels.get(opening(line.text)) == "instruction" or line.has("commands")
    ]
    told = [line for line in meant if labels.get(opening(line.text)) == "fact" and line not in rules]
    changed = [number for number, each in enumerate(before(known), 1) if verdicts.get(each) == "changed"]

    notes = answers.valid(_NOTE, found.get("notes"), len(said) * 4)
    noted = [fact for note in notes if (fact := _noted(note, told))]
    names = [
        ProposedName(turn=line.turn, quote=line.text, name=note.value)
        for note in notes
        if (note.who, note.what) == ("BOT", "name") and (line := _line_with(note.value, rules))
    ]
    reversed_rule = next((number - len(known.facts) for number in changed if number > len(known.facts)), 0)
    proposal = Proposal.model_construct(
        facts=[*_endings(changed, known.facts, told), *noted, *_in_own_words(told, noted)],
        lessons=[
            ProposedLesson(turn=line.turn, quote=line.text, change="changed", number=reversed_rule)
            for line in rules
            if all(line.text != name.quote for name in names)
        ],
        your_name=names[:1],
        feelings=answers.valid(_FEELING, found.get("feelings"), 2),
        casual=not told and not rules,
    )
    return proposal, Counter({"quote": len(notes) - len(noted) - len(names), "size": unread})


def _line_with(words: str, said: Sequence[Line]) -> Line | None:
    return next((line for line in said if terms.share_present(words, line.text) == 1), None)


def _noted(note: _Note, told: Sequence[Line]) -> ProposedFact | None:
    line = _line_with(note.value, [each for each in told if note.what in each.attributes])
    if not line:
        return None
    if note.who.lower() == USER:
        if roles.named_in(line.text) and not roles.of(note.what):  # it takes a sister's job for the user's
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


def _endings(changed: Sequence[int], facts: Sequence[Claim], told: Sequence[Line]) -> Iterator[ProposedFact]:
    """Only a line that tells of the user's life can end a fact."""
    for number, fact in enumerate(facts if told else (), 1):
        if number in changed:
            shared = [terms.share_present(fact.value, line.text) for line in told]
            line = told[shared.index(max(shared))]
            yield ProposedFact(turn=line.turn, quote=line.text, change="ended", number=number)


def _in_own_words(told: Sequence[Line], noted: Sequence[ProposedFact]) -> Iterator[ProposedFact]:
    for line in told:
        values = " ".join(each.value for each in noted if each.quote == line.text)
        left_over = set(terms.content_words(line.text)) - set(terms.words(values))
        if not line.is_note and (not values or len(left_over) >= _LEFT_OVER):
            yield ProposedFact(turn=line.turn, quote=line.text, attribute=attributes.SAID, value=line.text)
