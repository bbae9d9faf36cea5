"""Each change that the owner can make."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Literal

from memory import claims, lessons
from memory.archive import summaries
from memory.claims import Claim, attributes, edits, entities, entity_edits, rebuilding, statements
from memory.claims.entities import USER, Entity
from memory.claims.rebuilding import Topic
from memory.claims.timeline import ClaimType
from memory.context import trace_lines
from memory.database.connection import Connection
from memory.errors import KenangError
from memory.lessons import Lesson
from memory.lifecycle.correcting import last_change, repeats
from memory.text import one_line, sensitive, storable
from memory.text.ids import parse_id

Reason = Literal["empty", "long", "secret", "ended", "current", "same", "nobody", "several", "nothing"]

_REASONS: dict[Reason, str] = {
    "empty": "That cannot be empty.",
    "long": "That can have at most {limit} characters.",
    "secret": "That looks like a password or a key, which is never kept as a fact.",
    "ended": "That fact no longer holds: restore it first.",
    "current": "That fact has not been ended, so there is nothing to restore.",
    "same": "That is how the fact stands already.",
    "nobody": "There is no person or thing {name}.",
    "several": "Several have that name, so give one's number: {names}.",
    "nothing": "There is no change to undo.",
}


class Refused(KenangError):
    """Nothing was changed."""

    def __init__(self, reason: Reason, **details: object) -> None:
        super().__init__(_REASONS[reason].format(**details))
        self.reason, self.details = reason, details


@dataclass(kw_only=True)
class Changed:
    at: datetime
    facts: list[Claim] = field(default_factory=list)  # that hold now, and did not read so before
    lessons: list[Lesson] = field(default_factory=list)  # that were dropped, since they gave the old value
    newcomers: list[Entity] = field(default_factory=list)  # whom it has added
    named: Entity | None = None  # if it has a new name
    namesakes: list[Entity] = field(default_factory=list)  # the others who have that name


async def correct(
    db: Connection,
    person_id: int,
    claim: Claim,
    now: datetime,
    *,
    value: str | None = None,
    kind: ClaimType | None = None,
    attribute: str | None = None,
    subject: str | None = None,
) -> Changed:
    """Change any of a fact's parts. `subject` is "user" or a name; it and `value` can be an entity's "#3"."""
    await statements.lock(db, person_id)
    filed = replace(claim, type=kind or claim.type)
    if attribute is not None:
        filed = replace(filed, attribute=attributes.canonical(checked(attribute, entities.LONGEST_NAME)))
    new = claim.value if value is None else await _value(db, person_id, checked(value, edits.LONGEST))
    if new != claim.value and claim.ending:
        raise Refused("ended")
    if subject is not None and subject != claim.subject:
        name, key = await _subject(db, person_id, checked(subject, entities.LONGEST_NAME))
        filed = replace(filed, subject=name, subject_key=key) if key != claim.subject_key else filed
    if (filed, new) == (claim, claim.value):
        raise Refused("same")

    named = (
        await edits.named_by(db, person_id, claim) if isinstance(new, str) and new != claim.value else None
    )
    async with _change(db, person_id, now, _topics(claim) | _topics(filed), named) as changed:
        if claim.ending or (new == claim.value and _says_the_same(claim, filed)):
            await edits.refile(db, person_id, claim, filed)
        else:
            await edits.correct(db, person_id, claim, filed, new, changed.at)
    return changed


async def retire(db: Connection, person_id: int, claim: Claim, now: datetime) -> Changed:
    """Take a fact out of use, without saying that it was wrong."""
    if claim.ending:
        raise Refused("ended")
    async with _change(db, person_id, now, _topics(claim)) as changed:
        await edits.rule_on(db, person_id, claim, "retires", changed.at)
    return changed


async def restore(db: Connection, person_id: int, claim: Claim, now: datetime) -> Changed:
    if claim.ending in (None, "passed"):
        raise Refused("current")
    named = await edits.named_by(db, person_id, claim) if claim.ending == "wrong" else None
    async with _change(db, person_id, now, _topics(claim), named) as changed:
        await edits.restore(db, person_id, claim, changed.at)
    return changed


async def rename(db: Connection, person_id: int, entity: Entity, name: str, now: datetime) -> Changed:
    name = checked(name, entities.LONGEST_NAME)
    async with _change(db, person_id, now, (), entity.key) as changed:
        await entity_edits.rename(db, person_id, entity.key, name, changed.at)
    return changed


async def merge(db: Connection, person_id: int, absorbed: Entity, into: Entity, now: datetime) -> Changed:
    topics = await rebuilding.topics_of(db, person_id, [absorbed.key, into.key])
    async with _change(db, person_id, now, topics) as changed:
        await entity_edits.merge(db, person_id, absorbed, into, changed.at)
        await summaries.drop_overviews(db, person_id, (), [absorbed.key])
    return changed


async def split(
    db: Connection, person_id: int, entity: Entity, moved: Sequence[Claim], name: str, now: datetime
) -> Entity:
    name = checked(name, entities.LONGEST_NAME)
    topics = await rebuilding.topics_of(db, person_id, [entity.key])
    async with _change(db, person_id, now, topics) as changed:
        await summaries.drop_overviews(db, person_id, (), [entity.key])
        for claim in await claims.about(db, person_id, entity.key, None):  # as a merge left it
            is_the_name = claim.attribute == entities.NICKNAME and claim.value.lower() == name.lower()
            if is_the_name and not claim.ending and claim not in moved:
                await edits.rule_on(db, person_id, claim, "retires", changed.at)
        return await entity_edits.split(db, person_id, entity, moved, name, changed.at)


async def pin_lesson(db: Connection, person_id: int, lesson: Lesson, *, pinned: bool) -> None:
    if lesson.pinned != pinned:  # or a second tap would be what an undo takes back
        await _before_changing(db, person_id, lesson)
        await lessons.pin(db, person_id, lesson.id, pinned=pinned)


async def reword_lesson(db: Connection, person_id: int, lesson: Lesson, rule: str) -> None:
    if (rule := checked(rule, lessons.LONGEST_RULE)) == lesson.rule:
        raise Refused("same")
    await _before_changing(db, person_id, lesson)
    await lessons.reword(db, person_id, lesson.id, rule)


async def drop_lesson(db: Connection, person_id: int, lesson: Lesson, now: datetime) -> None:
    await _before_changing(db, person_id, lesson)
    await lessons.drop(db, person_id, lesson.id, now)


async def _before_changing(db: Connection, person_id: int, lesson: Lesson) -> None:
    await statements.lock(db, person_id)
    await last_change.end(db, person_id, await last_change.begin(db, person_id, ()), [lesson.id])


async def undo(db: Connection, person_id: int, now: datetime) -> Changed:
    """Take back the last change. Its `facts` and `lessons` are those that read otherwise now."""
    await statements.lock(db, person_id)
    before, rules = await claims.everything(db, person_id), await lessons.in_force(db, person_id)
    await trace_lines.erase(db, person_id, (), await last_change.edited_at(db, person_id))
    if not await last_change.undo(db, person_id):
        raise Refused("nothing")
    after = await claims.everything(db, person_id)
    await repeats.clear_summaries(db, person_id, repeats.untrue(before, after))
    return Changed(
        at=now,
        facts=_new(before, after),
        lessons=[each for each in await lessons.in_force(db, person_id) if each not in rules],
    )


@asynccontextmanager
async def _change(
    db: Connection, person_id: int, now: datetime, topics: Collection[Topic], named: str | None = None
) -> AsyncIterator[Changed]:
    """Around a change to the statements on these topics, which gives the entity `named` another name."""
    await statements.lock(db, person_id)
    topics = {*topics, *await rebuilding.topics_of(db, person_id, [named])} if named else topics
    changed = Changed(at=await _after_the_rest(db, person_id, topics, now))
    before, last = await claims.everything(db, person_id), await last_change.begin(db, person_id, topics)
    yield changed

    after = await claims.everything(db, person_id)
    untrue = repeats.untrue(before, after)
    changed.facts = [each for each in _new(before, after) if not each.ending]
    changed.lessons = await repeats.in_lessons(db, person_id, untrue)
    await last_change.end(db, person_id, last, [each.id for each in changed.lessons])
    for each in changed.lessons:
        await lessons.drop(db, person_id, each.id, changed.at)
    await repeats.clear_summaries(db, person_id, untrue)
    known = await entities.with_facts(db, person_id)
    seen = {key for each in before for key in (each.subject_key, each.value_key)}
    changed.newcomers = [each for each in known if each.key not in seen]
    if entity := next((each for each in known if each.key == named), None):
        changed.named = entity
        changed.namesakes = [each for each in known if each != entity and each.is_called(entity.name)]


def _new(before: Sequence[Claim], after: Sequence[Claim]) -> list[Claim]:
    reading = attrgetter("type", "wording", "ending")
    seen = set(map(reading, before))
    return [each for each in after if reading(each) not in seen]


async def _after_the_rest(
    db: Connection, person_id: int, topics: Collection[Topic], now: datetime
) -> datetime:
    """The order of statements decides, so a change must come last even if a clock says otherwise."""
    latest: datetime | None = await db.fetchval(
        """
        SELECT max(at) FROM statements
        WHERE person_id = $1 AND (message_id IS NULL OR (subject_key, attribute) IN (
            SELECT * FROM unnest($2::text[], $3::text[])
        ))
        """,
        person_id,
        [key for key, _ in topics],
        [attribute for _, attribute in topics],
    )
    return max(now, latest + timedelta(microseconds=1)).astimezone(now.tzinfo) if latest else now


def _says_the_same(claim: Claim, filed: Claim) -> bool:
    """A better kind or label makes nothing untrue, unless it makes a sister a cousin or a like a dislike."""
    is_telling = claim.type == "relationship" or claim.attribute in attributes.LIKINGS
    return filed.subject_key == claim.subject_key and (filed.attribute == claim.attribute or not is_telling)


def _topics(claim: Claim) -> set[Topic]:
    return {(claim.subject_key, attribute) for attribute in attributes.family(claim.attribute)}


def checked(text: str, limit: int) -> str:
    """The text on one line, if it can be kept."""
    if not (text := one_line(storable(text))):
        raise Refused("empty")
    if len(text) > limit:
        raise Refused("long", limit=limit)
    if sensitive.is_secret(text):
        raise Refused("secret")
    return text


async def _value(db: Connection, person_id: int, text: str) -> str | Entity:
    numbered = [each for each in await entities.with_facts(db, person_id) if text == f"#{each.id}"]
    return numbered[0] if numbered else text


async def _subject(db: Connection, person_id: int, text: str) -> tuple[str, str]:
    """The name and the key of whom some words mean. A name that nobody has is someone new."""
    if text.lower() == USER:
        return USER, USER
    known, number = await entities.with_facts(db, person_id), parse_id(text)
    meant = [each for each in known if each.id == number or each.is_called(text)]
    if len(meant) > 1:
        raise Refused("several", names=", ".join(f"#{each.id} {each.label}" for each in meant))
    if entity := meant[0] if meant else entities.meant(known, text, ""):
        return entity.name, entity.key
    if number:
        raise Refused("nobody", name=f"#{number}")
    return text, await entities.create(db, person_id, text, "person")
