"""One import, from a path to a report."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from memory.clock import system_clock
from memory.database.connection import Pool
from memory.database.tables import MEMORY_TABLES, Registry
from memory.lifecycle.importers import formats, kenang, ledger, owner
from memory.lifecycle.importers.batching import MAX_ITEMS, batches
from memory.lifecycle.importers.entries import DateOrder, Entry, Item, Omission, Sender, Skip
from memory.lifecycle.importers.formats import Format
from memory.lifecycle.importers.report import Report
from memory.lifecycle.importers.sources import Source, sources
from memory.lifecycle.importers.storing import Store
from memory.text.files import Unreadable


@dataclass(frozen=True, kw_only=True)
class Options:
    person: str
    default_zone: ZoneInfo
    zone: ZoneInfo | None = None  # of times that have none, in place of the person's
    dates: DateOrder | None = None
    me: Collection[str] = ()  # who the user says that they are in the file
    accounts: Mapping[str, Collection[str]] = field(default_factory=dict)  # their ids, by platform
    names: Collection[str] = ()  # that they are known by
    is_dry_run: bool = False
    is_confined: bool = False  # to this person, whomever the file names
    tables: Registry = MEMORY_TABLES  # that a Kenang export is loaded into


async def import_path(
    pool: Pool,
    path: Path,
    options: Options,
    *,
    origin: str | None = None,
    now: datetime | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Store what is new, a batch at a time, so that an interrupted import can be run again."""
    report = Report()

    async def begin(formats: list[str]) -> int | None:
        report.formats = formats
        if options.is_dry_run:
            return None
        return await ledger.begin(pool, origin or origin_of(path), ", ".join(formats), now or system_clock())

    with ExitStack() as stack:
        found = await asyncio.to_thread(sources, path, stack)
        if export := kenang.Export.find(found):
            for other in [each for each in found if not each.name.startswith(export.root)]:
                report.skip(
                    Skip(place=other.name, reason="it is beside a Kenang export, so import it by itself")
                )
            import_id = await begin(["Kenang export"])
            await kenang.load(pool, options.tables, export, options.person, import_id, report, progress)
        else:
            files = await asyncio.to_thread(_recognised, path, found, report)
            owners = await asyncio.to_thread(_find_owners, files, options, report)
            import_id = await begin(list(dict.fromkeys(each.name for _, each in files)))
            store = Store(pool, report, import_id, zone=options.zone, default_zone=options.default_zone)
            stack.callback(store.close)
            for source, each in _with_progress(files, progress):
                items = _with_file_name(each.read(source, options.dates), source if len(found) > 1 else None)
                await _store(store, source, items, owners, options, report)
    if import_id:
        await ledger.finish(pool, import_id)
    if import_id and report.added.total() >= MAX_ITEMS:
        await pool.execute("ANALYZE messages, threads, term_counts, unembedded")  # sooner than autovacuum
    return report


def origin_of(path: Path) -> str:
    return str(path.absolute())


def is_export(path: Path) -> bool:
    """Check whether a file is a chat export, or an attempt at one."""
    with ExitStack() as stack:
        found = sources(path, stack)
        return bool(kenang.Export.find(found)) or any(map(formats.detect, found))


def _recognised(path: Path, found: Sequence[Source], report: Report) -> list[tuple[Source, Format]]:
    detected = [(source, formats.detect(source)) for source in found]
    if files := [(source, each) for source, each in detected if isinstance(each, Format)]:
        for source, each in detected:
            if isinstance(each, Unreadable) and each.cause in ("damaged", "unsafe", "encoding", "not_json"):
                report.skip(Skip(place=source.name, reason=str(each).removesuffix(".")))
            elif not isinstance(each, Format):
                report.skip(Skip(place=source.name, reason=Omission.OTHER_FILE))
        return files
    mistakes = sorted(
        (each for _, each in detected if isinstance(each, Unreadable)), key=lambda e: e.cause == "links"
    )
    raise next(iter(mistakes), None) or Unreadable(
        "unknown",
        f"{path.name or path} holds no chat that Kenang can read. It takes exports from ChatGPT, Claude, "
        "Telegram Desktop, DiscordChatExporter, WhatsApp and Kenang, and JSON Lines with "
        '"at", "role" and "text" on each line.',
    )


def _find_owners(files: Sequence[tuple[Source, Format]], options: Options, report: Report) -> set[Sender]:
    """Find which senders are the user. It reads all chats first, so that nothing is stored if unclear."""
    senders = Counter(
        item.role
        for source, each in files
        if each.is_between_people
        for item in each.read(source, options.dates)
        if isinstance(item, Entry) and isinstance(item.role, Sender)
    )
    names = [options.person, *options.names]
    owners = owner.find(senders, me=options.me, accounts=options.accounts, names=names) if senders else set()
    report.owners = sorted({sender.name for sender in owners})
    by_name = {sender.chat for sender in senders if not sender.id and sender.chat}
    report.chats_without_owner = sorted(by_name - {sender.chat for sender in owners}) if owners else []
    return owners


def _with_progress(
    files: Sequence[tuple[Source, Format]], progress: Callable[[int, int], object]
) -> list[tuple[Source, Format]]:
    done, total = 0, sum(source.size for source, _ in files)

    def advance(count: int) -> None:
        nonlocal done
        progress(done := done + count, total)

    return [(replace(source, on_read=advance), each) for source, each in files]


def _with_file_name(items: Iterator[Item], source: Source | None) -> Iterator[Item]:
    """Add the file's name to each item's place. Damage ends the file with a Skip, keeping what came first."""
    prefix, place = f"{source.name}, " if source else "", None
    try:
        for item in items:
            place = item.place
            yield replace(item, place=prefix + place) if prefix else item
    except Unreadable as error:
        if error.cause == "unsafe" or not (place or source):
            raise
        yield Skip(
            place=f"{prefix}{f'the end of {place}' if place else 'the start'}",
            reason=str(error).removesuffix("."),
        )


async def _store(
    store: Store, source: Source, items: Iterator[Item], owners: set[Sender], options: Options, report: Report
) -> None:
    unread = batches(items, lambda item: item.text if isinstance(item, Entry) else "")
    while batch := await asyncio.to_thread(lambda: next(unread, None)):
        by_person: dict[str, list[Entry]] = {}
        for item in batch:
            if isinstance(item, Skip):
                report.skip(item)
                continue
            if isinstance(item.role, Sender):
                item = replace(item, role="user" if item.role in owners else "other")
            name = options.person if options.is_confined else item.person or options.person
            by_person.setdefault(name, []).append(item)
        for name, entries in by_person.items():
            await store.add(name, source.name, entries)
