"""Saying, correcting, retiring, restoring, merging, forgetting and relearning, in any order.

The words are made up, and each is used for one thing only. Some hold others, as "mangga" holds "Angga".
"""

import json
import random
import re
from collections import Counter
from contextlib import suppress

import pytest

from memory import claims
from memory.claims import attributes, entities
from memory.database.connection import transaction
from memory.database.tables import MEMORY_TABLES
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle import correcting, exports
from memory.lifecycle.correcting import Refused
from tests.fakes.model import fact
from tests.support.helpers import briefing, dump

STEPS = 30
READINGS = {
    r"I live in (?P<value>\w+)": {"attribute": "lives in"},
    r"I work at (?P<value>\w+)": {"attribute": "employer"},
    r"I like (?P<value>\w+)": {"attribute": "likes"},
    r"I went off (?P<value>\w+)": {"attribute": "likes", "change": "ended"},
    r"my friend is (?P<value>\w+)": {"attribute": "friend", "kind": "relationship"},
    r"(?P<subject>\w+) settled in (?P<value>\w+)": {"attribute": "lives in"},
}


def read(prompt):
    """A model that understands those few forms. It quotes a longer message whole, as real ones often do."""
    facts = [
        fact(line if len(line) % 2 else found[0], **found.groupdict(), **fields, turn=int(turn))
        for turn, burst in re.findall(r"^USER (\d+): (.*(?:\n  .*)*)", prompt.last, re.MULTILINE)
        for line in burst.split("\n  ")
        for pattern, fields in READINGS.items()
        for found in re.finditer(pattern, line)
    ]
    return json.dumps({"facts": facts})


class World:
    def __init__(self, seed, memory, me, background, load, folder):
        self.random = random.Random(seed)
        self.memory, self.db, self.me, self.background = memory, memory.pool, me, background
        self.load, self.folder = load, folder
        self.words, self.forgotten, self.exports = [], set(), []

    def new_word(self):
        syllables = "".join(self.random.choice("bzvqx") + self.random.choice("aou") for _ in range(3))
        inner = self.random.choice(self.words).lower() if self.words and self.random.random() < 0.3 else ""
        self.words.append(f"{syllables}{inner[-8:]}".capitalize())
        return self.words[-1]

    async def pick(self, wanted=lambda _: True):
        found = [each for each in await claims.everything(self.db, self.me.id) if wanted(each)]
        return self.random.choice(found) if found else None

    async def facts(self):
        return {
            each.id: (each.subject_key, each.type, each.attribute, each.value, each.ending)
            for each in await claims.everything(self.db, self.me.id)
        }

    async def messages(self):
        return dict(await self.db.fetch("SELECT id, text FROM messages"))

    async def clauses(self):
        forms = ["I live in {}", "I work at {}", "I like {}", "my friend is {}"]
        if friend := await self.pick(lambda each: each.attribute == "friend" and not each.ending):
            forms.append(f"{friend.value} settled in {{}}")
        if liked := await self.pick(lambda each: each.attribute == "likes" and not each.ending):
            forms.append(f"I went off {liked.value}")
        return [each.format(self.new_word()) for each in self.random.sample(forms, self.random.randint(1, 3))]

    async def say(self):
        text = " and ".join(await self.clauses())
        await self.memory.add(self.me, "user", text)
        await self.memory.add(self.me, "assistant", f"{text.split()[-1]}, you say. Do go on.")
        assert await self.memory.learn(self.me, self.background.model)

    async def correct(self):
        if not (claim := await self.pick(lambda each: not each.ending)):
            return
        others = await entities.with_facts(self.db, self.me.id)
        changes = [
            {"value": self.new_word()},
            {"value": self.new_word()},
            {"kind": "goal"},
            {"subject": "user"},
        ]
        changes += [{"subject": f"#{each.id}"} for each in others[:1] if each.key != claim.value_key]
        await self.change(self.memory.correct(self.me, claim, **self.random.choice(changes)))

    async def retire(self):
        if claim := await self.pick(lambda each: not each.ending):
            await self.change(self.memory.retire(self.me, claim))

    async def restore(self):
        if claim := await self.pick(lambda each: each.ending):
            await self.change(self.memory.restore(self.me, claim))

    async def merge(self):
        async def merged(absorbed, into):
            async with transaction(self.db) as db:
                await correcting.merge(db, self.me.id, absorbed, into, self.memory.clock())

        if len(known := await entities.with_facts(self.db, self.me.id)) > 1:
            await self.change(merged(*self.random.sample(known, 2)))

    async def change(self, making):
        async def state():
            known = await claims.everything(self.db, self.me.id)
            facts = Counter(
                (each.wording, each.type, each.quote, each.valid_from, each.ending) for each in known
            )
            return facts, await entities.everyone(self.db, self.me.id), await self.messages()

        before = await state()
        with suppress(Refused):
            await making
            if self.random.random() < 0.35:
                await self.memory.undo(self.me)
                assert await state() == before

    async def forget(self):
        if not (claim := await self.pick()):
            return
        by_words = self.random.random() < 0.5
        facts, messages = await self.facts(), await self.messages()
        preview = await self.memory.preview(self.me, claim.value if by_words else claim)
        assert (await self.facts(), await self.messages()) == (facts, messages)
        await self.memory.forget(self.me, preview)

        facts_left, messages_left = await self.facts(), await self.messages()
        listed = preview.selection.of(*(each.key for each in preview.items)).chosen
        assert by_words or claim.id not in facts_left
        assert facts_left.keys() <= facts.keys()
        family = {claim.subject_key, claim.value_key} - {"user"}
        strangers = [each for id_, each in facts.items() if id_ not in facts_left and claim.value not in each]
        assert [each for each in strangers if each[2] != claim.attribute and each[0] not in family] == []
        assert {id_ for id_ in facts if facts_left.get(id_) != facts[id_]} <= listed.ids("fact")
        assert {id_ for id_ in messages if messages_left.get(id_) != messages[id_]} == listed.ids("message")
        assert [id_ for id_, each in facts_left.items() if facts[id_][-1] and not each[-1]] == []
        if by_words or not [each for each in preview.offers if each.group in ("mentions", "related")]:
            self.forgotten.add(claim.value)

    async def relearn(self):
        async def true_now():
            return sorted(each.wording for each in await self.memory.facts(self.me))

        before = await true_now()
        await relearning.learn(self.background, self.me.id, "again", Batching(), self.memory.default_zone, id)
        assert await true_now() == before

    async def export(self):
        path = self.folder / f"{len(self.exports)}.zip"
        await exports.write(
            self.db, MEMORY_TABLES, self.me, path, now=self.memory.clock(), zone=self.memory.default_zone
        )
        self.exports.append(path)

    async def check(self):
        asked = await self.memory.add(self.me, "user", "where do we all live and work?")
        system = briefing(await self.memory.context(self.me, [asked], tokens=8000))
        await self.db.execute("DELETE FROM messages WHERE id = $1", asked.id)
        current = re.findall(r"^- (?!In the past)((?:.+, )?([a-z ]+)): \w+ \(", system, re.MULTILINE)
        single = Counter(topic for topic, attribute in current if attributes.is_single_valued(attribute))
        assert max(single.values(), default=1) == 1, system
        everything = f"{system} {await dump(self.db)}"
        assert [each for each in self.forgotten if re.search(rf"\b{each}\b", everything, re.IGNORECASE)] == []


@pytest.mark.parametrize("seed", range(4))
async def test_in_any_order(seed, memory, me, model, background, load, tmp_path, clock):
    world, model.writeback = World(seed, memory, me, background, load, tmp_path), read
    steps = {
        world.say: 7, world.correct: 4, world.retire: 1, world.restore: 2, world.merge: 1, world.forget: 4,
        world.relearn: 1, world.export: 1,
    }  # fmt: skip
    for step in world.random.choices(list(steps), list(steps.values()), k=STEPS):
        clock.advance(hours=world.random.choice([0, 5]))
        await step()
        await world.check()
    for path in world.exports:
        await load(path.read_bytes())
        await world.check()
