"""The learning benchmark from run to verdict, through the relay. Everyone here is fictional."""

import asyncio
import json

import pytest
from aiohttp.test_utils import TestServer as Server

from benchmarks.learning import files, judge, relay, run, scoring
from bot.settings import sources
from memory.models.chat import ModelFailed
from tests.fakes.model import KEY, NAME, error, fact
from tests.support.helpers import eventually


def history(city, at):
    sittings = [{"at": at, "turns": [["assistant", "Hello!"], ["user", f"I live in {city}"]]}]
    labels = {"facts": [f"The user lives in {city}."], "ended": [], "lessons": [], "not_lessons": []}
    return {"id": city, "language": "en", "sittings": sittings, **labels}


HISTORIES = {"Leeds": history("Leeds", "2026-03-02T19:15"), "York": history("York", "2025-01-05T07:00")}
LEEDS = [HISTORIES["Leeds"]]


def settings_for(url, key=KEY):
    return sources.parse({"llm_base_url": url, "llm_model": NAME, "llm_api_key": key})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "relay"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "result.jsonl"


@pytest.fixture
async def relayed(folder):
    async with Server(relay.application(folder)) as server:
        yield settings_for(str(server.make_url("/v1")))


async def waiting(folder, count):
    async def probe():
        return found if len(found := relay.pending(folder, 10)) == count else None

    return await eventually(probe)


def notes(request):
    city = "Leeds" if "Leeds" in request["messages"][-1]["content"] else "York"
    return {"facts": [fact(f"I live in {city}", "home", city)]}


async def test_histories_are_run_together_judged_and_replayed(memory, relayed, folder, out, tmp_path):
    running = asyncio.create_task(run.run(memory, HISTORIES.values(), out, relayed, together=2))
    requests = await waiting(folder, 2)
    shown = relay.shown(requests)
    assert (shown.count("[system]"), shown.count("[format]"), shown.count("=== Request")) == (1, 1, 2)
    assert sorted(name for n in (1, 2, 3) for name in relay.pending(folder, 10, n, 3)) == sorted(requests)
    relay.answer(folder, {name: notes(request) for name, request in requests.items()})
    await running
    await run.run(memory, HISTORIES.values(), out, relayed, together=2)  # nothing is left to do
    assert len(out.read_text().splitlines()) == 2
    results = [files.by_id(out)[city] for city in HISTORIES]
    assert [each["id"] in each["facts"][0] for each in results] == [True, True]
    assert results[0]["answers"][0]["tokens_read"] > 0
    times = await memory.pool.fetch("SELECT at FROM messages WHERE role = 'user' ORDER BY at")
    assert [f"{row[0]:%F %T}" for row in times] == ["2025-01-05 00:00:10", "2026-03-02 12:15:10"]

    verdicts = tmp_path / "verdicts.jsonl"
    judging = asyncio.create_task(judge.judge(HISTORIES, results, verdicts, relayed, together=2))
    answers = [{"question": name, "why": "", "yes": True} for name in ("intact 1", "supported 1")]
    for given in (answers[:1], answers):  # the first leaves a question out, and so is asked again
        relay.answer(folder, dict.fromkeys(await waiting(folder, 2), json.dumps({"answers": given})))
    await judging
    await judge.judge(HISTORIES, results, verdicts, relayed, together=2)
    assert len(verdicts.read_text().splitlines()) == 2

    replayed = await run.replay(memory, HISTORIES.values(), out)
    assert replayed == results
    counts = scoring.counts(scoring.findings(HISTORIES, replayed, files.by_id(verdicts)))
    assert counts["intact"] == counts["supported"] == (2, 2)


async def test_a_timeout_is_no_failure(memory, relayed, folder, out, monkeypatch, caplog):
    monkeypatch.setattr("memory.models.openai_chat._DEADLINE_SECONDS", 0.3)
    running = asyncio.create_task(run.run(memory, LEEDS, out, relayed, together=1))

    async def has_asked_again():
        return caplog.text.count("Asking again") > 1

    await eventually(has_asked_again)
    relay.answer(folder, {name: notes(request) for name, request in (await waiting(folder, 1)).items()})
    await running
    result = files.by_id(out)["Leeds"]
    assert (len(result["answers"]), result["given_up"], len(result["facts"])) == (1, 0, 1)


async def test_a_batch_that_fails_is_tried_again_and_then_given_up(memory, model, out):
    model.failures.extend([error(400, "No"), error(400, "No")])
    await run.run(memory, LEEDS, out, settings_for(model.url), together=1)
    result = files.by_id(out)["Leeds"]
    assert (len(result["answers"]), result["given_up"], result["facts"]) == (2, 1, [])
    assert await run.replay(memory, LEEDS, out) == [result]

    files.append(short := out.with_name("short.jsonl"), result | {"answers": []})
    assert [each["is_in_step"] for each in await run.replay(memory, LEEDS, short)] == [False]


async def test_a_wrong_key_stops_the_run_and_is_not_scored(memory, model, out):
    with pytest.RaisesGroup(ModelFailed):
        await run.run(memory, LEEDS, out, settings_for(model.url, "wrong"), together=1)
    assert not out.exists()


def test_an_answer_to_no_request_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="not requests: abc"):
        relay.answer(tmp_path, {"abc": {}})
