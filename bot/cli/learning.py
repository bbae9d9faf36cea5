"""`kenang consolidate` and `kenang relearn`."""

import sys

from bot import models
from bot.app import open_app
from bot.cli import console
from bot.cli.launch import CliContext
from bot.settings import profiles
from bot.store import queue
from memory import KenangError, Person, claims, lessons
from memory.learning import consolidation, summaries
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching, Lane
from memory.learning.writeback.relearning import Cost


async def consolidate(cli: CliContext, name: str, imported: bool, yes: bool) -> None:
    person = await cli.person(name)
    if imported:
        await _allow_imported(cli, person, yes)
    async with open_app(cli.settings, cli.database, cli.clock, {}, queue.no_wake) as app:
        outcome = await consolidation.consolidate(
            app.background, person.id, app.memory.default_zone, is_unlimited=imported
        )
    if outcome is None:
        raise KenangError(
            f"Another process is working on the memory of {person.name}: try again in a minute."
        )
    done = outcome.summarised
    print(f"Duplicates folded: {outcome.claims_folded} in facts, {outcome.lessons_folded} in lessons.")
    print(f"Plans that are over: {outcome.plans_passed}. Threads summarised: {done.threads}.")
    print(f"Months and people summarised: {done.overviews}.")
    if done.is_cut_short:
        print("The rest of the summaries will follow, night by night.", file=sys.stderr)


async def _allow_imported(cli: CliContext, person: Person, yes: bool) -> None:
    if not (cost := await summaries.cost_of_imported(cli.pool, person.id)).tokens:
        return
    print(
        f"To summarise: {console.pluralize(cost.threads, 'imported thread')} and "
        f"{console.pluralize(cost.months, 'month')}, in a call each and about {cost.tokens:,} tokens, "
        "as fast as KENANG_BACKGROUND_TOKENS allows.",
        file=sys.stderr,
    )
    await console.require_consent("Go ahead?", yes)
    await summaries.allow_imported(cli.pool, person.id)


async def relearn(cli: CliContext, name: str, yes: bool) -> int:
    person = await cli.person(name)
    if not (cost := await cost_of(cli, person, "again")).messages:
        print(f"{person.name} has written nothing to learn again from.")
        return 0
    print(
        f"{'Still to learn' if cost.is_resumed else 'To learn'} again: {describe_cost(cli, cost)}",
        file=sys.stderr,
    )
    await console.require_consent("Go ahead?", yes)
    return await learn(cli, person, "again", cost)


def _batching(cli: CliContext) -> Batching:
    return Batching.in_bulk(profiles.writeback(cli.settings))


async def cost_of(cli: CliContext, person: Person, lane: Lane) -> Cost:
    return await relearning.cost(cli.pool, person.id, lane, _batching(cli))


def describe_cost(cli: CliContext, cost: Cost) -> str:
    return (
        f"{console.pluralize(cost.messages, 'message')}, in about {console.pluralize(cost.calls, 'call')} "
        f"and {cost.tokens:,} tokens, with {cli.settings.writeback_model or models.name(cli.settings)}."
    )


async def learn(cli: CliContext, person: Person, lane: Lane, cost: Cost) -> int:
    async with open_app(cli.settings, cli.database, cli.clock, {}, queue.no_wake) as app:
        with console.progress() as progress:
            task = progress.add_task("Learning", total=cost.messages)
            skipped = await relearning.learn(
                app.background,
                person.id,
                lane,
                _batching(cli),
                cli.settings.timezone,
                lambda count: progress.advance(task, count),
            )
    if await relearning.left(cli.pool, person.id, lane):
        raise KenangError("The memory was changed meanwhile, by /forget or a merge: run this again to go on.")
    facts, taught = await claims.count(cli.pool, person.id), await lessons.in_force(cli.pool, person.id)
    print(f"Done. Facts: {facts:,}. Lessons: {len(taught):,}.")
    if skipped:
        print(
            f"Left as they were, since the model gave no usable answer: {skipped:,} messages.",
            file=sys.stderr,
        )
    return 1 if skipped else 0
