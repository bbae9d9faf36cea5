"""/export. Everyone here is fictional."""

import io
import zipfile

from tests.fakes.model import fact
from tests.support.helpers import learned


async def test_export_in_chat_has_one_persons_record_and_a_readable_copy(owner, budi, model, db, load):
    model.notes = {"tea": {"facts": [fact("I love tea", "likes", "tea")]}}
    await owner.ask("I love tea <b>")
    await budi.ask("I love kayaks")
    await learned(db)
    await owner.ask("/private")
    await owner.ask("about Zorro")
    await owner.ask("/export")
    with zipfile.ZipFile(io.BytesIO(owner.received[-1].file[1])) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert "- **likes: tea**: “I love tea” (2026-11-12" in files["README.md"]
    assert "> I love tea \\<b\\>" in files["conversations/2026-11.md"]
    assert not [word for word in ("kayaks", "Zorro") if word in str(files)]
    assert (await load(files["messages.jsonl"], person="Plain")).added["Plain"] == 2
    await db.execute("UPDATE platforms SET largest_file = 500")
    assert "kenang export . --person me" in await owner.ask("/export")
