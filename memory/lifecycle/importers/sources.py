"""The files in what a user has in hand: a zip, a folder or one file. Nothing is ever unpacked to disk."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from memory.text import one_line, storable
from memory.text.files import Unreadable, check_expansion, decoded, translating_errors

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")
_ENCRYPTED = 1
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str  # with those of the folders and zips that it is in
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    on_read: Callable[[int], object] = lambda _: None
    problem: Unreadable | None = None  # that keeps it from being opened

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        with (
            translating_errors(self.name),
            self.open() as file,
            decoded(self.name, file, self.on_read) as text,
        ):
            yield text


def sources(path: Path, stack: ExitStack) -> list[Source]:
    """List the files at a path, those within zips too. They can be read while the stack is open."""
    root, files = path.absolute().resolve(), {path.name: path}
    with translating_errors(str(path)):
        if root.is_dir():  # a link may lead out of the folder
            inside = [each for each in sorted(root.rglob("*")) if each.is_file() and not each.is_symlink()]
            files = {str(each.relative_to(root.parent)): each for each in inside}
        given = [
            Source(name=_display_name(name), size=file.stat().st_size, open=partial(io.FileIO, file))
            for name, file in files.items()
        ]
    return [each for source in given for each in _unzipped(source, stack, source.size, depth=2)]


def _unzipped(source: Source, stack: ExitStack, size_on_disk: int, *, depth: int) -> list[Source]:
    """List a zip's files. One that cannot be opened may be only an attachment, so it stops nothing else."""
    try:
        return list(_members(source, stack, size_on_disk, depth=depth))
    except Unreadable as error:
        return [replace(source, problem=error)]


def _members(source: Source, stack: ExitStack, size_on_disk: int, *, depth: int) -> Iterator[Source]:
    """Yield a zip's files, or the file itself if it is no zip. Large exports come as a zip of zips."""
    with translating_errors(source.name):
        with source.open() as file:
            is_zip = file.read(4) in _ZIP
        if not is_zip or not depth:
            yield source
            return
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    check_expansion(source.name, min(source.size, size_on_disk), sum(each.file_size for each in members))
    for member in members:
        if _ESCAPES.search(member.filename):
            raise Unreadable("unsafe", f"{source.name} has a path that leads out of it, as no export does.")
        if member.flag_bits & _ENCRYPTED or member.compress_type not in _METHODS:
            raise Unreadable(
                "damaged", f"{source.name} has a password or a rare compression: unzip it, and import that."
            )
    for member in members:
        if not member.is_dir():
            name = f"{source.name}/{_display_name(member.filename)}"
            inner = Source(name=name, size=member.file_size, open=partial(archive.open, member))
            may_hold_chats = name.lower().endswith(".zip")  # unlike an attached .docx
            yield from _unzipped(inner, stack, size_on_disk, depth=depth - 1) if may_hold_chats else [inner]


def _display_name(name: str) -> str:
    return one_line(storable(name.replace("\\", "/")))
