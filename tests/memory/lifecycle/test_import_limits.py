"""Exports that cost far more than their size."""

import gzip
import json
import zipfile
from contextlib import ExitStack

import pytest

from memory.lifecycle.importers import limits
from memory.lifecycle.importers.sources import sources
from memory.text.files import Unreadable
from tests.support import files
from tests.support.exports import chatgpt, zipped


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        (zipfile.ZIP_BZIP2, "larger than its zip says"),
        (zipfile.ZIP_LZMA, "damaged"),
        (zipfile.ZIP_DEFLATED, "damaged"),
    ],
)
async def test_a_zip_that_understates_its_size_is_refused(load, method, advice):
    with pytest.raises(Unreadable, match=advice):
        await load(files.understated_zip(1, method))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
async def test_an_honest_zip_of_zips_is_read_with_any_compression(load, method):
    inner = zipped({"a.bin": bytes(range(256)) * 99, "conversations.json": json.dumps([chatgpt()])}, method)
    assert (await load(zipped({"part.zip": inner}, method))).added == {"me": 3}


async def test_a_damaged_bzip2_member_is_called_damaged(load):
    data = zipped({"conversations.json": json.dumps([chatgpt()])}, zipfile.ZIP_BZIP2)
    with pytest.raises(Unreadable, match=r"conversations\.json is damaged"):
        await load(data[:100] + bytes(20) + data[120:])


@pytest.mark.parametrize("name", ["zip", "gz"])
def test_the_archives_in_an_archive_count_together_and_each_once(tmp_path, monkeypatch, name):
    monkeypatch.setattr("memory.text.files.HARMLESS_BYTES", 1_500_000)
    part = zipped({"a": " " * 10**6}) if name == "zip" else gzip.compress(b" " * 10**6)
    (path := tmp_path / "export.zip").write_bytes(zipped({f"1.{name}": part, f"2.{name}": part}))
    with ExitStack() as stack:
        first, second = sources(path, stack)
        for _ in range(2):
            with first.text() as file:
                assert len(file.read()) == 10**6
        with pytest.raises(Unreadable, match=r"export\.zip expands"), second.text() as file:
            file.read()


@pytest.mark.parametrize("is_confined", [True, False])
async def test_millions_of_tiny_items_are_refused_before_they_are_decoded(load, is_confined):
    with pytest.raises(Unreadable, match="over 2,000,000 lists and objects"):
        await load(files.zip_of_tiny_items(8), is_confined=is_confined)


async def test_an_export_that_no_count_stops_still_has_only_so_much_memory(load):
    words = '[{"mapping": [' + '"ab",' * 6_300_000 + '"\U0001f600"]}]'
    with pytest.raises(Unreadable, match=r"too much memory to read \(the limit is 400 MB\)"):
        await load(zipped({"conversations.json": words}, zipfile.ZIP_DEFLATED), is_confined=True)


async def test_only_a_sent_export_has_a_most_messages(load, monkeypatch):
    monkeypatch.setattr(limits, "_MOST_SENT_MESSAGES", 2)
    with pytest.raises(Unreadable, match="over 2 messages"):
        await load([chatgpt()], is_confined=True)
    assert (await load([chatgpt()])).added == {"me": 3}


def test_time_at_the_shell_grows_with_the_export(tmp_path):
    with (tmp_path / "conversations.json").open("wb") as file:
        file.truncate(3 * 10**9)
    assert [limits.caps(tmp_path, is_sent=each).seconds for each in (False, True)] == [90_020, 180]
