"""Bringing a past in and taking it away again, from the command line. Everyone here is fictional."""

import json

from tests.fakes.model import fact
from tests.support.exports import WHATSAPP, chatgpt
from tests.support.forked import ForkedKenang


async def test_import_learn_export_and_undo(kenang, model, blank_database_url):
    folder = kenang.folder / "past"
    folder.mkdir()
    (folder / "conversations.json").write_text(json.dumps([chatgpt()]))
    (folder / "chat.txt").write_text(WHATSAPP)
    model.notes = {"Mochi": {"facts": [fact("My cat is Mochi", "cat", "Mochi")]}}

    assert "Pass --me with one of these" in (await kenang("import", "past")).err
    imported = await kenang("import", "past", "--me", "Sari", "--learn", "--no-wait")
    assert imported.status == 0
    assert "Imported 7 new messages from WhatsApp and ChatGPT into the memory of me." in imported.out
    assert "Skipped 1, the first at past/chat.txt, line 1: it is a notice from the app." in imported.out
    assert "To learn from: 3 messages, in about 1 call" in imported.err
    assert (len(model.writebacks), "Facts: 1." in imported.out) == (1, True)

    zip_file = (await kenang.ok("export", ".")).strip()
    elsewhere = ForkedKenang(kenang.folder, KENANG_DATABASE_URL=blank_database_url, **model.env)
    await elsewhere.ok("import", zip_file, "--no-wait")
    assert "cat: Mochi\n   “My cat is Mochi” (3 May 2024 17:00 · ChatGPT)" in await elsewhere.ok(
        "chat", stdin="/memory"
    )
    assert (len(model.writebacks), model.replies) == (1, [])

    assert "(7 messages for me)" in await kenang.ok("import", "past", "--undo", stdin="y\n")


async def test_a_dry_run_of_learning_only_gives_the_cost(kenang, model):
    (kenang.folder / "chat.txt").write_text("25/03/2024, 09:00 - Sari: My cat is Mochi\n")
    await kenang.ok("import", "chat.txt", "--me", "Sari", "--no-wait")
    tried = await kenang("import", "--learn", "--dry-run")
    assert (tried.status, "To learn from: 1 message" in tried.err, model.writebacks) == (0, True, [])
