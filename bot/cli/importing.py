"""`kenang import`."""

import asyncio
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from bot import models
from bot.cli import console, learning
from bot.cli.launch import CliContext
from bot.locales import Translator
from bot.platforms.terminal import printable
from bot.services import importing
from bot.store import accounts
from memory import KenangError, Person, people
from memory.companion import documents
from memory.learning import embeddings
from memory.lifecycle import importers
from memory.lifecycle.importers import Options, ledger
from memory.lifecycle.importers.entries import DateOrder
from memory.lifecycle.importers.owner import OwnerUnknown
from memory.lifecycle.importers.report import Report
from memory.recall import vector_index
from memory.text import zones


async def import_history(
    cli: CliContext,
    path: Path,
    name: str,
    me: list[str],
    dates: DateOrder | None,
    timezone: str | None,
    dry_run: bool,
    wait: bool,
    learn: bool,
    yes: bool,
) -> int:
    if timezone and not zones.find(timezone):
        raise KenangError(f"{timezone} is not a time zone: give --timezone a name like Asia/Jakarta.")
    name = (await cli.person(name)).name if ":" in name else people.checked_name(name)
    options = await importing.options_for(cli.pool, name, cli.settings.timezone)
    zone = zones.find(timezone) if timezone else None
    report = await _run_import(cli, path, replace(options, me=me, dates=dates, zone=zone, is_dry_run=dry_run))
    _print_report(report, path, dry_run)
    if dry_run:
        return 1 if report.faults else 0
    imported_for = [await cli.person(each) for each in report.added]
    await _warn_of_no_account(cli, imported_for)
    if wait:
        await _embed(cli)
    has_failed = bool(report.faults)
    for person in imported_for:
        if not learn:
            await _suggest_learning(cli, person)
        elif await _learn(cli, person, yes) != 0:
            has_failed = True
    return 1 if has_failed else 0


async def _run_import(cli: CliContext, path: Path, options: Options) -> Report:
    """Import with a progress bar. If it is unclear which speaker is the user, ask and try again."""
    while True:
        try:
            with console.progress() as progress:
                task = progress.add_task(printable(f"Reading for {options.person}"), total=None)
                return await importers.import_path(
                    cli.pool,
                    path,
                    options,
                    now=cli.clock(),
                    progress=lambda done, total: progress.update(task, completed=done, total=total),  # noqa: B023
                )
        except OwnerUnknown as unknown:
            question = printable(f"{unknown.problem} Which are you: {', '.join(unknown.names)}?")
            if not sys.stdin.isatty() or not (answer := await console.ask(question)):
                raise
            options = replace(options, me=[answer])


def _print_report(report: Report, path: Path, is_dry_run: bool) -> None:
    if not report.added and not report.forgotten:
        why = ""
        if report.first_skipped:
            reason, place = next(iter(report.first_skipped.items()))
            why = f" ({place}: {reason})"
        raise KenangError(printable(f"{path} holds no messages that can be imported{why}."))
    lines = [
        f"{'Would import' if is_dry_run else 'Imported'} {console.pluralize(count, 'new message')} "
        f"from {' and '.join(report.formats)} into the memory of {name}."
        for name, count in report.added.items()
    ]
    if report.owners:
        lines.append(f"Taken as the user: {', '.join(report.owners)}. Everyone else keeps their own name.")
    if chats := report.chats_without_owner:
        lines.append(f"The user wrote nothing in: {', '.join(chats)}. For another name of theirs, add --me.")
    if report.already_there:
        lines.append(f"Already there: {report.already_there:,}.")
    if report.forgotten:
        lines.append(f"Left out, because they were forgotten with /forget: {report.forgotten:,}.")
    lines += [
        f"Skipped {count:,}, the first at {report.first_skipped[reason]}: {reason}."
        for reason, count in report.skipped.items()
    ]
    if report.assumed_zone:
        lines.append(
            f"Times with no zone were read as {report.assumed_zone}. "
            f"If that is wrong, {'pass' if is_dry_run else 'undo this and import again with'} --timezone."
        )
    print(printable("\n".join(lines)), flush=True)
    if report.faults:
        print(
            f"Some of it could not be read: {report.faults[0]}. Fix that and import it again; "
            "nothing is stored twice.",
            file=sys.stderr,
        )


async def _warn_of_no_account(cli: CliContext, imported_for: list[Person]) -> None:
    if without_account := [
        each.name for each in imported_for if not await accounts.of_person(cli.pool, each.id)
    ]:
        whom = ", ".join(without_account[:5])
        if len(without_account) > 5:
            whom += " and others"
        print(
            printable(
                f"No account opens the memory of {whom} yet, "
                f"so only the terminal can use it: `kenang invite{_person_flag(without_account[0])}` "
                "gives a code."
            ),
            file=sys.stderr,
        )


def _person_flag(name: str) -> str:
    return "" if name == people.OWNER else f" --person {shlex.quote(name)}"


async def _suggest_learning(cli: CliContext, person: Person) -> None:
    if (cost := await learning.cost_of(cli, person, "imported")).messages:
        command = f"kenang import --learn{_person_flag(person.name)}"
        print(
            f"To learn facts from it, run `{command}`: {learning.describe_cost(cli, cost)}", file=sys.stderr
        )


async def learn_imported(cli: CliContext, name: str, dry_run: bool, yes: bool) -> int:
    return await _learn(cli, await cli.person(name), yes, dry_run=dry_run)


async def _learn(cli: CliContext, person: Person, yes: bool, *, dry_run: bool = False) -> int:
    if not (cost := await learning.cost_of(cli, person, "imported")).messages:
        print(f"Nothing that was imported for {person.name} is left to learn from.")
        return 0
    print(f"To learn from: {learning.describe_cost(cli, cost)}", file=sys.stderr)
    if dry_run or (sys.stdin.isatty() and not yes and not await console.confirm("Go ahead?")):
        return 0
    return await learning.learn(cli, person, "imported", cost)


async def undo(cli: CliContext, path: Path | None, name: str | None, dry_run: bool, yes: bool) -> None:
    person_id = None if path and not name else (await cli.person(name or people.OWNER)).id
    found = await ledger.latest(cli.pool, person_id, importers.origin_of(path) if path else None)
    if found is None:
        raise KenangError(
            f"Nothing is stored from {path}: leave the path out to undo the last import."
            if path
            else f"Nothing has been imported for {name or people.OWNER}."
        )
    counts = ", ".join(
        f"{console.pluralize(count, 'message')} for {whom}" for whom, count in found.messages.items()
    )
    when = Translator("en").stamp(found.at.astimezone(cli.settings.timezone))
    what = printable(f"the import from {found.formats} on {when} ({counts}), and what was learned from it")
    if not dry_run:
        await console.require_consent(f"Remove {what}?", yes)
        await ledger.undo(cli.pool, found.id)
    print(f"{'Would remove' if dry_run else 'Removed'} {what}.")


async def _embed(cli: CliContext) -> None:
    async with models.open_embedder(cli.settings) as embedder:
        await embeddings.adopt(cli.pool, embedder.name)
        total = left = await embeddings.backlog(cli.pool)
        with console.progress() as progress:
            embedding = progress.add_task("Embedding", total=total)
            while left > 0:
                if done := await embeddings.embed_batch(cli.pool, embedder):
                    left -= done
                else:  # another process is embedding the rest
                    await asyncio.sleep(0.5)
                    await embeddings.adopt(cli.pool, embedder.name)
                    left = await embeddings.backlog(cli.pool)
                progress.update(embedding, completed=total - left)
            await documents.embed_missing(cli.pool, embedder)
            progress.add_task("Indexing", total=None)
            await vector_index.update(cli.database)
