"""The tools. Each one's schema comes from its signature, and its description is its docstring."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from mcp.server.mcpserver import Context
from pydantic import Field, StringConstraints

from bot.mcp.results import Conversation, Fact, Found, Known, Match, Rule, Rules, Said, Someone
from bot.services.correcting import subject_named
from memory import Claim, KenangError, Memory, Message, archive, claims, lessons, people
from memory.archive import chats, filtering, summaries
from memory.archive.filtering import Filter
from memory.claims import attributes, edits, entities, roles
from memory.claims.entities import Entity
from memory.database.connection import transaction
from memory.lifecycle import notes
from memory.lifecycle.importers.entries import parse_time
from memory.recall import narrowing, snippets
from memory.text import one_line, storable

_PAGE = 50
_EXCERPT_TOKENS = 200
_SEARCH_FACTS = 5
_CONVERSATION_CHARACTERS = 30_000  # shared by its messages
_MOST_NAMESAKES = 5
_LONGEST_CLIENT_NAME = 40
_QUERY = "A question or some words, in any language. For all that someone else said, give only their name"

Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
Page = Annotated[int, Field(ge=1, le=100_000, description=f"Each has {_PAGE}")]
Beside = Annotated[int, Field(ge=0, le=25, description="How many messages")]


@dataclass(frozen=True)
class Tools:
    memory: Memory
    person_id: int

    async def search_memory(
        self,
        query: Annotated[Words, Field(min_length=1, description=_QUERY)],
        since: Annotated[
            str | None, Field(description="The first day, as YYYY-MM-DD, or a time in ISO 8601")
        ] = None,
        until: Annotated[str | None, Field(description="The last day, or a time")] = None,
        limit: Annotated[int, Field(ge=1, le=_PAGE, description="How many messages")] = 10,
    ) -> Found:
        """Search the user's past conversations by words and meaning, and the facts that are known of them."""
        pool, zone, query = self.memory.pool, await self._zone(), storable(query)
        wanted = Filter(since=_moment("since", since, zone), before=_moment("until", until, zone))
        if wanted.since and wanted.before and wanted.since >= wanted.before:
            raise KenangError("`since` is after `until`.")
        now = self.memory.clock().astimezone(zone)
        asked = narrowing.read(query, wanted, now)
        hits = await narrowing.search(pool, self.memory.embedder, self.person_id, asked, wanted, limit)
        words, period = narrowing.without_period(query, now) if wanted == Filter() else (query, None)
        wanted = Filter(since=period.start, before=period.end) if period else wanted
        exact = await filtering.matching(
            pool, self.person_id, replace(wanted, phrases=[words] if words else [], with_speakers=True), limit
        )
        ids = {*(each.message.id for each in hits), *(each.id for each in exact.messages)}
        outdated = await claims.outdated_query(self.person_id, ids).run(pool)

        def match(message: Message, excerpt: str) -> Match:
            said = Said.of(message, excerpt, zone, outdated.get(message.id, ()))
            return Match(
                **dict(said), has_words=wanted.allows(message) and narrowing.has_words(message, words)
            )

        def blend() -> list[Match]:
            """Those with the words, the ranked ones first; and then those that are only near."""
            found = {each.message.id: match(each.message, each.excerpt(_EXCERPT_TOKENS)) for each in hits}
            found |= {
                each.id: match(each, snippets.around(each.text, asked.terms, _EXCERPT_TOKENS))
                for each in exact.messages
                if each.id not in found
            }
            return sorted(found.values(), key=lambda each: not each.has_words)

        matches = await asyncio.to_thread(blend)
        facts = [] if since or until else await self._facts_with(query, _SEARCH_FACTS)
        return Found(
            messages=matches[:limit], total=exact.total, facts=[Fact.of(each, zone) for each in facts]
        )

    async def read_conversation(
        self,
        message_id: Annotated[int, Field(ge=1, lt=2**63, description="An `id` that another tool gave")],
        before: Beside = 5,
        after: Beside = 5,
        offset: Annotated[
            int, Field(ge=0, description="Characters to skip in that message, if it is long")
        ] = 0,
    ) -> Conversation:
        """Read the conversation around a message. The fewer that are asked for, the more is given of each."""
        pool, person_id, zone = self.memory.pool, self.person_id, await self._zone()
        if not (found := await archive.fetch(pool, person_id, [message_id])):
            raise KenangError(f"There is no message {message_id}. It may have been forgotten.")
        [message] = found
        if offset > len(message.text):
            raise KenangError(f"`offset` is past the end: that message has {len(message.text)} characters.")
        stretch = await chats.stretch(pool, person_id, message, before, after)
        shown = stretch.messages
        outdated = await claims.outdated_query(person_id, [each.id for each in shown]).run(pool)
        heading = (await chats.headings(pool, person_id, [message.thread_id])).get(message.thread_id)
        longest = _CONVERSATION_CHARACTERS // len(shown)

        def said(each: Message) -> Said:
            start = offset if each == message else 0
            return Said.of(each, each.text[start : start + longest], zone, outdated.get(each.id, ()))

        return Conversation(
            title=heading.title if heading else None,
            messages=list(map(said, shown)),
            has_earlier=bool(stretch.earlier),
            has_later=bool(stretch.later),
        )

    async def get_facts(
        self,
        about: Annotated[Words | None, Field(description="A name, or a role such as 'my sister'")] = None,
        page: Page = 1,
    ) -> Known:
        """What is known of the user, the most important first; or, with `about`, of one person, pet or thing.

        For an entity it gives past facts too. Words that name nobody find the facts that have them.
        """
        pool, person_id, zone, start = (
            self.memory.pool,
            self.person_id,
            await self._zone(),
            (page - 1) * _PAGE,
        )
        about, meant = storable(about or ""), []
        if subject_named(about).lower() in ("", entities.USER):
            facts = await claims.current(pool, person_id, _PAGE + 1, start)
        elif meant := await self._entities_called(about):
            each_ones = [await claims.about(pool, person_id, each.key, start + _PAGE + 1) for each in meant]
            named = await self._facts_with(meant[0].name, start + _PAGE + 1)
            each_ones.append([each for each in named if attributes.is_sentence(each.attribute)])
            facts = list(dict.fromkeys(fact for found in each_ones for fact in found))[start:]
        else:
            facts = (await self._facts_with(about, start + _PAGE + 1))[start:]
        return Known(
            entities=[
                Someone(
                    name=each.label,
                    relation=each.relation or None,
                    nicknames=each.nicknames,
                    summary=await summaries.overview(pool, person_id, each.key),
                )
                for each in meant
            ],
            facts=[Fact.of(each, zone) for each in facts[:_PAGE]],
            has_more=len(facts) > _PAGE,
        )

    async def list_lessons(self, page: Page = 1) -> Rules:
        """The rules that the user has given their companion by correcting it, the pinned ones first."""
        zone, known = await self._zone(), await lessons.in_force(self.memory.pool, self.person_id)
        rest = sorted(known, key=lambda each: (not each.pinned, -each.id))[(page - 1) * _PAGE :]
        return Rules(
            lessons=[
                Rule(rule=each.rule, is_pinned=each.pinned, taught_on=each.learned_at.astimezone(zone).date())
                for each in rest[:_PAGE]
            ],
            has_more=len(rest) > _PAGE,
        )

    async def remember(
        self,
        note: Annotated[
            Words, Field(min_length=1, max_length=edits.LONGEST, description="One fact that stands alone")
        ],
        context: Context,
    ) -> Fact:
        """Keep a lasting note about the user, for all their assistants. They see it under your name."""
        zone, client = await self._zone(), context.session.client_params
        name = client and (client.client_info.title or client.client_info.name)
        async with transaction(self.memory.pool) as db:
            kept = await notes.add(
                db,
                self.person_id,
                note,
                self.memory.clock().astimezone(zone),
                writer=one_line(storable(name or ""), _LONGEST_CLIENT_NAME) or "an MCP client",
                platform="mcp",
            )
        return Fact.of(kept, zone)

    async def _zone(self) -> ZoneInfo:
        """It is read for each call, since a client stays connected for days."""
        if person := await people.get(self.memory.pool, self.person_id):
            return person.zone(self.memory.default_zone)
        raise KenangError("This person has been removed, or merged into another: connect again.")

    async def _facts_with(self, words: str, limit: int) -> list[Claim]:
        return await claims.search(self.memory.pool, self.person_id, words, limit, with_struck=False)

    async def _entities_called(self, name: str) -> list[Entity]:
        known, role = await entities.with_facts(self.memory.pool, self.person_id), roles.alone_in(name)
        meant = {role, *roles.NARROWER.get(role, ())} if role else set()
        called = [each for each in known if each.is_called(name) or roles.of(each.relation) in meant]
        return called[:_MOST_NAMESAKES]


def _moment(argument: str, text: str | None, zone: ZoneInfo) -> datetime | None:
    """For `since`, the start of a day or a second, and for `until` its end."""
    if not text:
        return None
    try:
        moment = parse_time(text)
    except ValueError:
        raise KenangError(
            f"`{argument}` is not a day like 2026-03-31, or a time in ISO 8601, from 1900 to 2199."
        ) from None
    start = moment.replace(microsecond=0, tzinfo=moment.tzinfo or zone)
    length = timedelta(days=1) if len(text.strip()) <= len("YYYY-MM-DD") else timedelta(seconds=1)
    return start + length if argument == "until" else start
