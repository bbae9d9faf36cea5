"""Forgetting, in the memory and in the bot's own tables."""

from collections.abc import Collection

from bot.locales import Translator
from memory.database.connection import Connection
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting.planning import ForgetPlan
from memory.lifecycle.forgetting.words import Words

LONGEST_PHRASE = 200  # characters
# The tables that can hold someone's words, and the column that does. A test holds these against the schema.
SCRUBBED = (("inbox", "command"), ("inbox", "file_name"), ("outbox", "text"), ("confirmations", "argument"))
EMPTIED = ("uploads",)  # nobody can tell what words a file has
WORDLESS = ("accounts", "link_codes", "web_keys")


async def erase(db: Connection, person_id: int, words: Words, messages: Collection[int] = ()) -> ForgetPlan:
    plan = await forgetting.forget(db, person_id, words, messages)
    for table, column in SCRUBBED:
        await forgetting.scrub(db, person_id, words, table, column, f"DELETE FROM {table}")
    for table in EMPTIED:
        await db.execute(f"DELETE FROM {table} WHERE person_id = $1", person_id)
    await db.execute("DELETE FROM outbox WHERE person_id = $1 AND num_nonnulls(file, picture) > 0", person_id)
    return plan


async def erase_everything(db: Connection, person_id: int) -> None:
    await forgetting.forget_everything(db, person_id)
    for table in (*dict(SCRUBBED), *EMPTIED):
        await db.execute(f"DELETE FROM {table} WHERE person_id = $1", person_id)


def tally(say: Translator, plan: ForgetPlan) -> str:
    counted = say(
        "forget.tally",
        messages=len(plan.messages) + plan.private,
        facts=len(plan.claims),
        lessons=len(plan.lessons),
    )
    return counted + (say("forget.others", count=len(plan.others)) if plan.others else "")
