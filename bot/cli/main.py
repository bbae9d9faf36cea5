"""The command line. Each command's module is imported only when it runs, so that --help is quick."""

import os
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
people_app = typer.Typer(rich_markup_mode=None)
app.add_typer(people_app, name="people")

_PERSON_HELP = "A name, or an account like telegram:123."
PersonOption = Annotated[str, typer.Option("--person", metavar="NAME", help=_PERSON_HELP)]
PersonArgument = Annotated[str, typer.Argument(help=_PERSON_HELP)]
YesOption = Annotated[bool, typer.Option("--yes", help="Don't ask first.")]


def _launch(context: typer.Context, target: str, *, opens_database: bool = True, **arguments: object) -> None:
    """Import and run a function such as "chat.chat", then exit with its status. It never returns."""
    from bot.cli.launch import launch

    module, _, function = target.rpartition(".")
    command = getattr(import_module(f"bot.cli.{module}"), function)
    raise typer.Exit(launch(command, arguments, clock=context.obj, opens_database=opens_database))


@app.callback(invoke_without_command=True)
def kenang(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A companion that remembers you.

    With no command, it runs the bot if a platform is set up, and otherwise the terminal chat.
    """
    if version:
        print(import_module("importlib.metadata").version("kenang"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        _launch(context, "default.serve_or_chat")


@app.command()
def setup(
    context: typer.Context,
    service: Annotated[
        Literal["built-in", "ollama", "openai", "openrouter", "other"] | None,
        typer.Option(case_sensitive=False, help="Where the chat model runs."),
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="That server's address.")] = None,
    api_key: Annotated[str | None, typer.Option(metavar="KEY", help="Its key.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name.")] = None,
    telegram_token: Annotated[str | None, typer.Option(metavar="TOKEN", help='The token, or "off".')] = None,
    discord_token: Annotated[str | None, typer.Option(metavar="TOKEN", help='The token, or "off".')] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Asia/Jakarta.")] = None,
    systemd: Annotated[bool, typer.Option("--systemd", help="Write a systemd unit.")] = False,
) -> None:
    """Choose the model, the platforms and the time zone.

    With any flag it asks nothing, and changes only what is given. Give a key or a token as "-" to have it
    read from standard input, where the machine's other users cannot see it.
    """
    flags = {
        "service": service,
        "base_url": base_url,
        "api_key": api_key,
        "model": model,
        "telegram_token": telegram_token,
        "discord_token": discord_token,
        "timezone": timezone,
    }
    _launch(context, "setup.steps.setup", opens_database=False, flags=flags, writes_unit=systemd)


@app.command()
def doctor(context: typer.Context) -> None:
    """Check everything, and say how to fix what fails.

    It makes up to five requests of the chat model, one as long as a full prompt, and exits with 1 on failure.
    """
    _launch(context, "doctor.checks.doctor", opens_database=False)


@app.command()
def run(context: typer.Context) -> None:
    """Serve the platforms, workers and schedules."""
    _launch(context, "serve.serve")


@app.command()
def worker(context: typer.Context) -> None:
    """One more worker on the same database."""
    _launch(context, "serve.work")


@app.command()
def health(context: typer.Context) -> None:
    """Say whether the bot is being heard.

    It exits with 0 if every platform that is set up is being served and has answered in the last two minutes,
    no message is held up, and the database is sound and takes writes.
    """
    _launch(context, "serve.health")


@app.command()
def chat(context: typer.Context, person: PersonOption = "me") -> None:
    """Chat in the terminal.

    Ctrl-D or /quit leaves. Piped input is one message a line, each answered and learned from before the next
    is read. It then prints only the replies, and exits with 1 if any failed.
    """
    _launch(context, "chat.chat", name=person)


@app.command()
def invite(
    context: typer.Context,
    person: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{_PERSON_HELP} Required once the owner has an account."),
    ] = None,
) -> None:
    """Print a code that lets an account in.

    The code is alone on the first line, and works once.
    """
    _launch(context, "invite.invite", name=person)


@app.command("import")
def import_(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="An export: a zip, a folder or one file.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help=f"{_PERSON_HELP}  [default: me]")] = None,
    me: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who you are, in a chat between people.")
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        typer.Option(case_sensitive=False, help="The order of day, month and year, if that is unclear."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of times that have none.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would happen.")] = False,
    learn: Annotated[
        bool, typer.Option("--learn", help="Learn facts from what is imported, with the chat model.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back this import, or the last one.")] = False,
    wait: Annotated[bool, typer.Option(help="Embed now, rather than leave it to the workers.")] = True,
    yes: YesOption = False,
) -> None:
    """Import chats from elsewhere.

    It reads ChatGPT, Claude, Telegram, Discord, WhatsApp and Kenang, and returns when they are searchable.
    """
    if undo:
        _launch(context, "importing.undo", path=path, name=person, dry_run=dry_run, yes=yes)
    if path is None and learn:
        _launch(context, "importing.learn_imported", name=person or "me", dry_run=dry_run, yes=yes)
    if path is None:
        raise typer.BadParameter("give the path of an export")
    _launch(
        context,
        "importing.import_history",
        path=path,
        name=person or "me",
        dry_run=dry_run,
        wait=wait,
        learn=learn,
        yes=yes,
        me=me or [],
        dates=dates,
        timezone=timezone,
    )


@app.command()
def export(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A new file, or a folder.")],
    person: PersonOption = "me",
) -> None:
    """Write one person's whole memory to a zip."""
    _launch(context, "exporting.export", path=path, name=person)


@app.command()
def recall(
    context: typer.Context,
    query: Annotated[list[str] | None, typer.Argument(help="What to look for.")] = None,
    person: PersonOption = "me",
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many messages.")] = 10,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it is asked, in ISO 8601.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    batch: Annotated[bool, typer.Option("--batch", help="Answer JSON lines from standard input.")] = False,
) -> None:
    """Search the archive as a turn would.

    It has no recent window, budget or cut-off, and changes nothing.
    """
    if batch == bool(query):
        raise typer.BadParameter("give either a query or --batch")
    if batch:
        _launch(context, "recall.recall_batch", name=person, limit=limit, at=at)
    _launch(
        context,
        "recall.recall",
        query=" ".join(query or ()),
        name=person,
        limit=limit,
        at=at,
        as_json=as_json,
    )


@app.command()
def web(context: typer.Context, person: PersonOption = "me") -> None:
    """Print a sign-in link to the memory page.

    It also serves the page, if `kenang run` does not.
    """
    _launch(context, "web.web", name=person)


@app.command()
def mcp(
    context: typer.Context,
    person: PersonOption = "me",
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Leave out the tool that adds a note.")
    ] = False,
) -> None:
    """Serve one person's memory to another assistant.

    It speaks the Model Context Protocol on standard input and output.
    """
    _launch(context, "mcp.serve", name=person, is_read_only=read_only)


@app.command()
def demo(
    context: typer.Context, browser: Annotated[bool, typer.Option(help="Open it in a browser.")] = True
) -> None:
    """Show the memory page with a fictional person's year.

    It uses a throwaway database, and none of your settings.
    """
    _launch(context, "web.demo", opens_database=False, opens_browser=browser)


@app.command()
def consolidate(
    context: typer.Context,
    person: PersonOption = "me",
    imported: Annotated[
        bool, typer.Option("--imported", help="Summarise imported chats too. It shows the cost first.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Do the nightly tidying and summarising now."""
    _launch(context, "learning.consolidate", name=person, imported=imported, yes=yes)


@app.command()
def relearn(context: typer.Context, person: PersonOption = "me", yes: YesOption = False) -> None:
    """Rebuild facts and lessons from the archive.

    It shows the cost first, and resumes if it was interrupted.
    """
    _launch(context, "learning.relearn", name=person, yes=yes)


@app.command()
def backup(
    context: typer.Context, path: Annotated[Path, typer.Argument(help="A new file, or a folder.")]
) -> None:
    """Write everyone's memory to one file."""
    _launch(context, "backups.back_up", path=path)


@app.command()
def restore(
    context: typer.Context, path: Annotated[Path, typer.Argument(help="A backup.")], yes: YesOption = False
) -> None:
    """Put a backup in place of everything that is stored now."""
    _launch(context, "backups.restore", opens_database=False, path=path, yes=yes)


@people_app.callback(invoke_without_command=True)
def people(context: typer.Context) -> None:
    """List, rename and remove people."""
    if context.invoked_subcommand is None:
        list_people(context)


@people_app.command("list")
def list_people(context: typer.Context) -> None:
    """List everyone, with their accounts and token use."""
    _launch(context, "people.list_people")


@people_app.command()
def rename(context: typer.Context, person: PersonArgument, new_name: str) -> None:
    """Rename a person. The owner still answers to "me"."""
    _launch(context, "people.rename", name=person, new_name=new_name)


@people_app.command()
def remove(context: typer.Context, person: PersonArgument, yes: YesOption = False) -> None:
    """Erase a person and their whole memory."""
    _launch(context, "people.remove", name=person, yes=yes)


@people_app.command()
def detach(
    context: typer.Context, account: Annotated[str, typer.Argument(help="Like telegram:123.")]
) -> None:
    """Shut an account out. The memory stays with its person."""
    _launch(context, "people.detach", handle=account)


def main() -> None:
    os.umask(0o077)  # whatever we write is private
    app(prog_name="kenang")
