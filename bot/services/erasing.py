"""What /forget and the memory page share: forgetting in every table, and saying how much goes."""

from collections.abc import Collection

from bot.locales import Translator
from bot.store.tables import TABLES
from memory.database.connection import Connection
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting import planning
from memory.lifecycle.forgetting.planning import ForgetPlan
from memory.lifecycle.forgetting.words import Words

LONGEST_PHRASE = 200  # characters


async def preview(db: Connection, person_id: int, words: Words, messages: Collection[int] = ()) -> ForgetPlan:
    return await planning.find(db, TABLES, person_id, words, messages)


async def erase(db: Connection, person_id: int, words: Words, messages: Collection[int] = ()) -> ForgetPlan:
    return await forgetting.forget(db, TABLES, person_id, words, messages)


async def erase_everything(db: Connection, person_id: int) -> None:
    await forgetting.forget_everything(db, TABLES, person_id)


def tally(say: Translator, plan: ForgetPlan) -> str:
    counted = say(
        "forget.tally",
        messages=len(plan.messages) + plan.private,
        facts=len(plan.claims),
        lessons=len(plan.lessons),
    )
    if plan.others:
        counted += say("forget.others", count=len(plan.others))
    return counted
