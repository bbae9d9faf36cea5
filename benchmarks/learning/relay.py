"""An OpenAI-compatible server on loopback, for a model that can only read and write files.

Each request becomes NAME.request in a folder, and is answered when NAME.answer appears. The name is a digest
of the body, so a client that gave up and asks again finds the same file, and any answer given meanwhile.
No usage is reported: token counts through the relay are the product's own estimate, and seconds are mostly
waiting. Give each answering model, and the judge, a folder of its own.
"""

import argparse
import asyncio
import itertools
import json
import sys
from collections.abc import Mapping
from pathlib import Path

from aiohttp import web

from benchmarks.learning.files import Line, digest


def _write(file: Path, text: str) -> None:
    draft = file.with_name(f"{file.name}.partial")  # or the other side could read half of it
    draft.write_text(text, "utf-8")
    draft.replace(file)


def application(folder: Path) -> web.Application:
    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        _write(folder / f"{digest(body)}.request", json.dumps(body, ensure_ascii=False))
        file = folder / f"{digest(body)}.answer"
        while not file.exists():  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        message = {"role": "assistant", "content": file.read_text("utf-8")}
        return web.json_response({"choices": [{"index": 0, "finish_reason": "stop", "message": message}]})

    folder.mkdir(parents=True, exist_ok=True)
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    return app


def pending(folder: Path, most: int, shard: int = 1, shards: int = 1) -> dict[str, Line]:
    waiting = [
        file
        for file in sorted(folder.glob("*.request"))
        if int(file.stem, 16) % shards == shard - 1 and not file.with_suffix(".answer").exists()
    ]
    return {file.stem: json.loads(file.read_bytes()) for file in waiting[:most]}


def shown(requests: Mapping[str, Line]) -> str:
    """What all the requests have is shown once."""
    if not requests:
        return "Nothing is pending."
    turns = {
        name: [f"[{each['role']}]\n{each['content']}" for each in body["messages"]]
        for name, body in requests.items()
    }
    schemas = {
        name: f"[format]\n{json.dumps(body.get('response_format'))}" for name, body in requests.items()
    }
    leads = zip(*(each[:-1] for each in turns.values()), strict=False)
    start = [each[0] for each in itertools.takewhile(lambda each: len(set(each)) == 1, leads)]
    schema = set(schemas.values()) if len(set(schemas.values())) == 1 else set()
    lines = ["=== The start of every request", *schema, *start]
    for name in requests:
        lines += [f"\n=== Request {name}", *({schemas[name]} - schema), *turns[name][len(start) :]]
    return "\n".join(lines)


def answer(folder: Path, answers: Mapping[str, object]) -> None:
    if unknown := answers.keys() - {file.stem for file in folder.glob("*.request")}:
        raise SystemExit(f"No answer was taken, since these are not requests: {', '.join(sorted(unknown))}")
    for name, given in answers.items():
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        _write(folder / f"{name}.answer", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("serve", "pending", "answer"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8765, help="to serve on")
    parser.add_argument("--most", type=int, default=20, metavar="N", help="pending requests to print")
    parser.add_argument(
        "--shard", type=int, nargs=2, default=(1, 1), metavar=("I", "N"), help="I from 1 to N"
    )
    parser.epilog = "`answer` reads a JSON object of name → answer on standard input."
    options = parser.parse_args()
    if not 1 <= options.shard[0] <= options.shard[1]:
        parser.error("shards are counted from 1 to N")
    if options.command == "serve":
        app = application(options.folder)
        web.run_app(app, host="127.0.0.1", port=options.port, handler_cancellation=True, shutdown_timeout=1)
    elif options.command == "pending":
        print(shown(pending(options.folder, options.most, *options.shard)))
    else:
        answer(options.folder, answers := json.load(sys.stdin))
        print(f"Took {len(answers)} answers.")


if __name__ == "__main__":
    main()
