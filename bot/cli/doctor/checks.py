"""Running the checks in order. One failure does not stop those that can do without it."""

from contextlib import AsyncExitStack

from bot import models
from bot.cli.console import pluralize
from bot.cli.doctor import model_probes, probes, storage
from bot.cli.doctor.findings import Report
from bot.locales import Translator
from bot.platforms.choice import configured
from bot.services import switched_off
from bot.settings import Settings, sources
from memory import KenangError
from memory.archive import platform_name
from memory.clock import system_clock
from memory.database import damage, server_at
from memory.database.connection import connect

_OLDER_MODEL = (
    "SmolLM2 is kept because it was already here. KENANG_BUILTIN_MODEL=smollm3 changes to the newer model, "
    "after a 6.2 GB download; KENANG_BUILTIN_MODEL=smollm2 keeps this one without this note."
)


async def doctor() -> None:
    settings, report = sources.load(), Report()
    for subject, examine in (("Database", _database), ("Chat model", _chat_model)):
        try:
            await examine(settings, report)
        except KenangError as error:  # it could not even be opened
            report.fail(subject, error)
    if fallback := settings.with_fallback_first:
        await report.check("Fallback model", model_probes.fallback(fallback))
    await report.check("Embedder", probes.embedder(settings))
    await report.check("Transcription", probes.transcription(settings))
    if speaker := models.speaker(settings):
        await report.check("Speech", probes.speech(speaker))
    for platform in configured(settings):
        await report.check(platform_name(platform.name), probes.token(platform))
    if settings.telegram_token and settings.telegram_api_url:
        from bot.platforms.telegram.adapter import FILES_NEED

        report.note("Telegram's files", FILES_NEED)
    await report.check("Disk", storage.disk(settings))
    if not settings.platforms:
        print("No platform is on: `kenang setup` adds Telegram or Discord.")
    if report.failures:
        raise KenangError(f"{pluralize(report.failures, 'check')} failed.")


async def _database(settings: Settings, report: Report) -> None:
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(server_at(settings.database))
        await damage.check(url, settings.database)  # first, since damage would trip any other check
        db = await connect(url)
        stack.push_async_callback(db.close)
        if not await report.check("Database", storage.server(db)):
            return
        await report.check("Migrations", storage.migrations(db))
        if await storage.is_current(db):
            await report.check("Backlog", storage.backlog(db, settings))
            await report.check("Learning", storage.proposals(db, system_clock()))
            await report.check("Last backup", storage.last_backup(db, settings, system_clock()))


async def _chat_model(settings: Settings, report: Report) -> None:
    if models.keeps_older_builtin(settings):
        report.note("Built-in model", _OLDER_MODEL)
    if settings.llm_base_url:
        await report.check("Model list", model_probes.shutdowns(settings))
    async with models.open_models(settings) as opened:
        if await report.check("Chat model", model_probes.reply(opened)):
            await report.check(
                "Structured output", model_probes.structured_output(settings, opened, system_clock())
            )
            if opened.chat_abilities.has_tools:
                await report.check("Tools", model_probes.tool_call(opened))
            await report.check("Context size", model_probes.context_size(opened))
            for line in switched_off.describe(Translator("en"), opened):
                report.note("Model's limits", line)
