"""Following a selection to all that would be erased or changed with it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from memory import archive
from memory.archive import Message
from memory.claims import Claim, attributes, entities, versions
from memory.database.connection import Connection
from memory.database.tables import Registry
from memory.lifecycle.forgetting import cutting, finding, learned, rows
from memory.lifecycle.forgetting.cutting import Cut, Saying
from memory.lifecycle.forgetting.learned import Learned, Stated, Taught
from memory.lifecycle.forgetting.rows import Row
from memory.lifecycle.forgetting.selection import Selection
from memory.text import terms
from memory.text.languages import translations
from memory.text.words import Words


@dataclass(frozen=True, kw_only=True)
class Plan:
    words: Sequence[Words]  # that were asked for
    values: Sequence[Words]  # of the facts that were asked for
    known: Learned
    statements: set[Stated]
    taught: set[Taught]
    messages: dict[int, Message]  # that go, or lose a part
    cuts: dict[int, Cut]  # of those that lose a part
    pointed: set[int]  # the messages that were asked for, or have the words
    mentions: list[Message]  # that stay, though they have one of the values
    facts: list[Claim]
    lessons: set[int]
    endings: list[Claim]  # that stay, and would lose what ended them
    threads: dict[int, str]  # the titles that go with their summaries
    rows: list[Row]
    other_rows: list[Row]  # that stay, though they have one of the values

    @property
    def erased_ids(self) -> set[int]:
        return self.messages.keys() - self.cuts.keys()

    @property
    def is_empty(self) -> bool:
        return not (self.messages or self.statements or self.taught or self.threads or self.rows)


@dataclass(frozen=True, kw_only=True)
class _Wanted:
    """A selection, with its keys looked up."""

    selection: Selection
    words: Sequence[Words]
    values: Sequence[Words]
    versions: set[tuple[str, str, str]]
    whole: set[int]  # messages
    kept_messages: set[int]
    kept_facts: set[int]
    kept_entities: set[str]
    kept_lessons: set[int]

    def keeps(self, said: Stated | Taught) -> bool:
        if said.message_id in self.kept_messages:
            return True
        if isinstance(said, Taught):
            return said.lesson_id in self.kept_lessons
        return said.claim_id in self.kept_facts or not self.kept_entities.isdisjoint(said.version)


async def find(db: Connection, tables: Registry, person_id: int, selection: Selection) -> Plan:
    known = await learned.load(db, person_id)
    wanted = await _looked_up(db, person_id, selection, known)
    having = {each.id for words in wanted.words for each in await finding.with_words(db, person_id, words)}
    pointed = (having | wanted.whole) - wanted.kept_messages
    repeating, mentions = await _repeating(db, person_id, wanted, known)

    whole = set(wanted.whole)
    while True:
        statements, taught = _statements(wanted, known, whole), _taught(wanted, known, whole)
        going = _by_message([*statements, *taught])
        staying = _by_message([*set(known.statements) - statements, *set(known.taught) - taught])
        reached = (pointed | whole | repeating | going.keys()) - wanted.kept_messages
        messages = {each.id: each for each in await archive.fetch(db, person_id, reached)}
        cuts, emptied = await asyncio.to_thread(_cuts, messages.values(), wanted, going, staying, whole)
        messages = {id_: messages[id_] for id_ in cuts}
        more = emptied | await finding.replies_to(db, person_id, messages.keys())
        # A reply that was taken up is the source of a decision, which then goes too.
        if (more := more - wanted.kept_messages) <= whole:
            break
        whole |= more

    facts = _lost_facts(known, statements)
    have_words = having_any(wanted.words)
    taken, other_rows = await rows.matching(
        db, tables, person_id, have_words, having_any(wanted.values), selection
    )
    plan = Plan(
        words=wanted.words,
        values=wanted.values,
        known=known,
        statements=statements,
        taught=taught,
        messages=messages,
        cuts={id_: cuts[id_] for id_ in messages if staying[id_] or id_ not in whole},
        pointed=pointed,
        mentions=[each for each in mentions if each.id not in messages],
        facts=facts,
        lessons={each.lesson_id for each in taught} - {each.lesson_id for each in set(known.taught) - taught},
        endings=_losing_their_ending(known, statements, facts),
        threads=await _threads(db, person_id, wanted, messages.values()),
        rows=taken,
        other_rows=other_rows,
    )
    if plan.is_empty and wanted.words:  # or else they go unlisted, with what they repeat
        return replace(plan, rows=await rows.in_traces(db, tables, person_id, have_words, selection))
    return plan


async def _looked_up(db: Connection, person_id: int, selection: Selection, known: Learned) -> _Wanted:
    chosen, kept = selection.chosen, selection.kept
    facts = [known.claims[each] for each in chosen.ids("fact") if each in known.claims]
    found = {each for fact in facts for each in await versions.of(db, person_id, fact)}
    spared = {each.value for each in known.statements if each.claim_id in kept.ids("fact")}
    values = {each.value for each in known.statements if each.version in found} | {
        each.value for each in facts
    }
    everyone = await entities.everyone(db, person_id) if kept.ids("entity") else []
    on_days = await finding.on_days(db, person_id, chosen.values("day"))
    kept_messages = kept.ids("message")
    return _Wanted(
        selection=selection,
        words=await finding.words_of(db, person_id, chosen.values("words")),
        values=[words for each in sorted(values - spared) if (words := Words.of(each)).words],
        versions=found,
        whole=(chosen.messages | on_days) - kept_messages,
        kept_messages=kept_messages,
        kept_facts=kept.ids("fact"),
        kept_entities={each.key for each in everyone if each.id in kept.ids("entity")},
        kept_lessons=kept.ids("lesson"),
    )


def having_any(every: Sequence[Words]) -> Callable[[str | None], bool]:
    return lambda text: any(words.are_in(text) for words in every)


async def _repeating(
    db: Connection, person_id: int, wanted: _Wanted, known: Learned
) -> tuple[set[int], list[Message]]:
    """The bot's messages that can only have a value from its fact, and all that have one."""
    sources = {each.message_id for each in known.statements if each.version in wanted.versions}
    sources |= {each.message_id for each in _taught(wanted, known, ())}
    repeating: set[int] = set()
    mentions: dict[int, Message] = {}
    for value in wanted.values:
        found = await finding.with_words(db, person_id, value)
        mentions |= {each.id: each for each in found}
        is_elsewhere = any(each.role != "assistant" and each.id not in sources for each in found)
        if not is_elsewhere and not "".join(value.words).isdecimal():
            repeating.update(each.id for each in found)
    return repeating, list(mentions.values())


def _statements(wanted: _Wanted, known: Learned, whole: Collection[int]) -> set[Stated]:
    has_words, has_value = having_any(wanted.words), having_any(wanted.values)
    sources = {each.message_id for each in known.statements if each.version in wanted.versions} - {None}

    def goes(said: Stated) -> bool:
        if said.version in wanted.versions or said.message_id in whole or said.accepted_id in whole:
            return True
        if has_words(said.says) or (said.message_id in sources and said.claim_id and has_value(said.value)):
            return True
        # A value that is not in its quote may be those very words, retold.
        return has_words(said.quote) and not (
            said.claim_id and terms.share_present(said.value, said.quote) == 1
        )

    erased = {each for each in known.statements if goes(each) and not wanted.keeps(each)}
    return erased | learned.orphaned(known.statements, erased)


def _taught(wanted: _Wanted, known: Learned, whole: Collection[int]) -> set[Taught]:
    has_words, has_value = having_any(wanted.words), having_any(wanted.values)
    chosen = wanted.selection.chosen.ids("lesson")
    sources = {each.message_id for each in known.statements if each.version in wanted.versions}
    return {
        each
        for each in known.taught
        if not wanted.keeps(each)
        and (
            each.lesson_id in chosen
            or each.message_id in whole
            or has_words(f"{each.rule} {each.quote}")
            or (has_value(each.rule) and (not each.is_instruction or each.message_id in sources))
        )
    }


def _by_message(every: Iterable[Stated | Taught]) -> defaultdict[int, list[Stated | Taught]]:
    found = defaultdict[int, list[Stated | Taught]](list)
    for each in every:
        if each.message_id:
            found[each.message_id].append(each)
    return found


def _cuts(
    messages: Iterable[Message],
    wanted: _Wanted,
    going: Mapping[int, Sequence[Stated | Taught]],
    staying: Mapping[int, Sequence[Stated | Taught]],
    whole: Collection[int],
) -> tuple[dict[int, Cut], set[int]]:
    """The cut of each message that loses something, and those of which too little is left."""
    cuts, emptied = {}, set()
    for each in messages:
        cut = _cut(each, wanted, going[each.id], staying[each.id], each.id in whole)
        if cut.text != each.text:
            cuts[each.id] = cut
            is_of_use = cut.leaves_words or any(said.quote in each.text for said in staying[each.id])
            if wanted.selection.chosen.values("whole") or not is_of_use:
                emptied.add(each.id)
    return cuts, emptied


def _cut(
    message: Message,
    wanted: _Wanted,
    going: Sequence[Stated | Taught],
    staying: Sequence[Stated | Taught],
    is_whole: bool,
) -> Cut:
    def saying(said: Stated | Taught) -> Saying:
        value = said.rule if isinstance(said, Taught) else said.value
        return Saying(
            quote=said.quote,
            value=" ".join([value, *translations.of(value)]),
            is_wanted_whole=wanted.keeps(said),
        )

    # An ending's words are often those of the value that came next, which stays.
    next_values = {each.quote for each in staying if isinstance(each, Stated) and each.claim_id}
    going = [
        each for each in going if isinstance(each, Taught) or each.claim_id or each.quote not in next_values
    ]
    return cutting.cut(
        message.text,
        words=wanted.words,
        values=wanted.values,
        going=list(map(saying, going)),
        staying=list(map(saying, staying)),
        is_whole=is_whole or any(not each.quote for each in going),  # an earlier release's edit
    )


def _lost_facts(known: Learned, erased: set[Stated]) -> list[Claim]:
    lost = {each.claim_id for each in erased} - {each.claim_id for each in set(known.statements) - erased}
    return [claim for id_, claim in known.claims.items() if id_ in lost]


def _losing_their_ending(known: Learned, erased: set[Stated], lost: Sequence[Claim]) -> list[Claim]:
    moments = {(each.subject_key, attributes.family(each.attribute), each.at) for each in erased}
    gone = {each.id for each in lost}
    return [
        claim
        for claim in known.claims.values()
        if claim.ending != "passed"
        and claim.id not in gone
        and (claim.subject_key, attributes.family(claim.attribute), claim.valid_until) in moments
    ]


async def _threads(
    db: Connection, person_id: int, wanted: _Wanted, messages: Collection[Message]
) -> dict[int, str]:
    """A title or a summary can tell of a message in other words, so it goes with any of its thread's."""
    touched, has_any = {each.thread_id for each in messages}, having_any([*wanted.words, *wanted.values])
    # An imported name stays, unless it may tell of the first message, or a model may have made it up.
    found = await db.fetch(
        """
        SELECT id, title, summary, id = ANY($3) AND chat <> '' AND summary IS NULL AND (
            EXISTS (SELECT FROM threads t WHERE (person_id, chat) = ($1, threads.chat) AND id <> threads.id)
            OR (SELECT id <> ALL($2) FROM messages WHERE thread_id = threads.id ORDER BY at, id LIMIT 1)
        )
        FROM threads WHERE person_id = $1 AND num_nonnulls(title, summary) > 0
        """,
        person_id,
        [each.id for each in messages],
        touched,
    )
    return {
        id_: title or ""
        for id_, title, summary, is_only_a_name in found
        if id_ not in wanted.selection.kept.ids("thread")
        and ((id_ in touched and not is_only_a_name) or has_any(f"{title or ''} {summary or ''}"))
    }
