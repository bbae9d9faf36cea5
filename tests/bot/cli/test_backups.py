"""`kenang backup` and `kenang restore`."""

import stat
import zipfile

from memory import Memory
from memory.archive import NewMessage, private
from tests.migrations import stored
from tests.support.forked import ForkedKenang


async def test_a_backup_by_url_restores_onto_an_empty_machine_without_private_talk(
    kenang, memory, model, chat_model, embedder, db, me, clock, tmp_path
):
    await stored.fill(memory, model, chat_model)
    await private.begin(db, me.id, clock())
    await private.add(
        db, me.id, await private.open_talk(db, me.id), NewMessage(at=clock(), role="user", text="Zorro")
    )
    (tmp_path / "home").mkdir(exist_ok=True)
    (tmp_path / "home/persona.md").write_text("Be dry.")
    backup = tmp_path / "all.zip"
    await kenang.ok("backup", backup)
    assert "already exists" in (await kenang("backup", backup)).err
    assert "Kenang is running" in (await kenang("restore", backup, "--yes")).err
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    with zipfile.ZipFile(backup) as archive:
        assert not any(b"Zorro" in archive.read(name) for name in archive.namelist())

    home = tmp_path / "elsewhere"
    fresh = ForkedKenang(tmp_path, KENANG_HOME=str(home))
    await fresh.ok("restore", backup)
    refused = await fresh("restore", backup)
    assert (refused.status, "Nothing was changed" in refused.err) == (1, True)
    assert "What was here is kept in" in (await fresh("restore", backup, stdin="y\n")).err
    assert (home / "persona.md").read_text() == "Be dry."
    async with Memory.open(home, embedder, clock=clock) as restored:
        await stored.check(restored)
