"""What a turn costs in round trips to Postgres."""

from bot.app import App
from bot.messages import Incoming
from bot.models import Models
from bot.pipeline.deliver import OutboxSender
from bot.pipeline.ingest import ingest
from bot.pipeline.turn import run_turns
from bot.platforms.telegram import Telegram
from bot.settings import Settings
from bot.store import queue
from memory import Memory
from memory.learning import embeddings, writeback
from memory.learning.writeback import backlog
from memory.models.profile import ModelProfile
from memory.recall import vector_index
from tests.support.trips import counting_trips


async def test_a_turn_with_its_learning_and_embedding_takes_forty_trips_at_most(
    db, me, database_url, embedder, clock, model, chat_model, telegram, tmp_path
):
    sari = telegram.user(1, "Sari")
    adapter = Telegram(telegram.env["KENANG_TELEGRAM_TOKEN"], telegram.env["KENANG_TELEGRAM_API_URL"])
    await adapter.connect()
    settings = Settings(home=tmp_path, allow="telegram:1=me", burst_seconds=0)
    profile = ModelProfile(context_tokens=3000)
    models = Models(
        chat=chat_model,
        writeback=chat_model,
        chat_profile=profile,
        writeback_profile=profile,
        transcriber=None,
    )
    async with (
        counting_trips(database_url) as counter,
        Memory.open(counter.url, embedder, clock=clock) as memory,
    ):
        app = App(settings=settings, memory=memory, models=models, outlets={}, wake=queue.no_wake)
        trips = []
        for number in range(24):  # until the first have left the recent window
            clock.advance(minutes=5)
            before = counter.trips
            incoming = Incoming(
                platform="telegram", id=str(number), sender="1", sender_name="Sari", address=sari.address,
                at=clock(), text=f"My sister has planted mango tree number {number}.",
            )  # fmt: skip
            await ingest(memory.pool, incoming, settings.allow, clock)
            await run_turns(app, me.id)
            await OutboxSender(memory.pool, clock, adapter).deliver(sari.address)
            await backlog.make_due(db, me.id)  # in place of a pause
            await writeback.catch_up(app.background, me.id, memory.default_zone)
            await embeddings.catch_up(memory.pool, embedder)
            await vector_index.update(memory.database)
            trips.append(counter.trips - before)
    await adapter.close()

    assert len(sari.received) == len(model.writebacks) == 24
    assert await db.fetchval("SELECT recalled_ids FROM traces ORDER BY reply_id DESC")
    assert not await db.fetch("SELECT FROM unlearned UNION ALL SELECT FROM unembedded")
    assert 30 < min(trips[-5:]) <= 40  # a connection takes one more for a statement that is new to it
