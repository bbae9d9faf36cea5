"""Discord's HTTP API on a loopback port, with its limits enforced."""

import itertools
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from mimetypes import guess_type

from aiohttp import web

from tests.fakes import discord_openapi
from tests.fakes.chat import FakeChat, Received, User, utf16_length
from tests.fakes.discord_gateway import DIRECT_MESSAGES, FakeGateway

BOT = {"id": "9000000001", "username": "kenang_test_bot", "discriminator": "0", "avatar": None, "bot": True}
TOKEN = "fake-discord.token.for-loopback-use"
VOICE_MESSAGE = 1 << 13
EPOCH_MS = 1420070400000
CHANNEL_OFFSET = 10**15  # keeps a DM's id apart from its user's
CODE_OR_ESCAPE = re.compile(r"\\([^\w\s]|_)|(`+).+?\2", re.DOTALL)


def respond(body, status=200):
    # discord.py parses JSON only if the type has no charset, and obeys a 429 only if it has a Via.
    headers = {"Content-Type": "application/json", "Via": "1.1 fake"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


async def _body(request):
    if request.content_type != "multipart/form-data":
        return await request.json() if request.can_read_body else None
    form = await request.post()
    body = json.loads(form["payload_json"])
    with form["files[0]"].file as file:
        body.get("data", body)["file"] = form["files[0]"].filename, file.read()
    return body


class Refusal(Exception):
    def __init__(self, status, code, message, **extra):
        self.status = status
        self.body = {"code": code, "message": message, **extra}


@dataclass
class Interaction:
    user: User
    began: float = field(default_factory=time.monotonic)
    state: str = "new"  # then "answered", perhaps by way of "deferred"
    message: Received | None = None  # whose button was pressed


class DiscordUser(User):
    @property
    def address(self):
        return str(self.id + CHANNEL_OFFSET)

    @property
    def profile(self):
        names = {"username": self.name.lower(), "global_name": self.name}
        return {"id": str(self.id), "discriminator": "0", "avatar": None, **names}

    def attachment(self, name, content, size=None):
        url = f"{self.service.url}/cdn/{self.service.store(content)}"
        described = {
            "filename": name,
            "size": size or len(content or b""),
            "content_type": guess_type(name)[0],
        }
        return {"id": "1", "url": url, "proxy_url": url, **described}

    async def send_file(self, name, content, caption="", size=None, **options):
        return await self.say(caption, attachments=[self.attachment(name, content, size)], **options)

    async def say(self, text, forwarded=False, attachments=(), **fields):
        content = {"content": text, "attachments": list(attachments), **fields}
        if forwarded:
            times = {"timestamp": self.service.now().isoformat(), "edited_timestamp": None}
            content = {
                "message_reference": {"type": 1, "channel_id": "1", "message_id": "1"},
                "message_snapshots": [{"message": {"type": 0, "embeds": [], **times, **content}}],
            }
        return await self.service.post(self.address, self.profile, **content)

    async def reply(self, message, text):
        reference = {"type": 0, "channel_id": self.address, "message_id": message["id"]}
        fields = {"type": 19, "message_reference": reference, "referenced_message": message}
        return await self.service.post(self.address, self.profile, content=text, **fields)

    async def edit(self, message, text):
        message |= {"content": text, "edited_timestamp": self.service.now().isoformat()}
        await self.service.gateway.dispatch("MESSAGE_UPDATE", message)

    async def delete(self, message):
        self.service.history[self.address].remove(message)
        await self.service.gateway.dispatch(
            "MESSAGE_DELETE", {"id": message["id"], "channel_id": self.address}
        )

    async def say_in_group(self, text):
        await self.service.post("100", self.profile, content=text, guild_id="10")

    async def slash(self, name, argument=None):
        """Pick a command from the menu. Returns the Interaction, whose state a test can watch."""
        command = self.service.commands[name]
        data = {"id": command["id"], "name": name, "type": 1}
        if argument is not None:
            data["options"] = [{"name": command["options"][0]["name"], "type": 3, "value": argument}]
        return await self._interact(Interaction(self), type=2, data=data)

    async def tap(self, message, key):
        shown = {"id": self.service.snowflake(), "channel_id": self.address, "type": 0, "author": BOT}
        data = {"custom_id": key, "component_type": 2}
        fields = {"type": 3, "data": data, "message": shown | {"content": message.text}}
        return await self._interact(Interaction(self, message=message), **fields)

    async def _interact(self, interaction, **fields):
        interaction_id = self.service.snowflake()
        token = f"interaction-{interaction_id}"
        self.service.interactions[token] = interaction
        event = {
            "id": interaction_id,
            "application_id": BOT["id"],
            "token": token,
            "version": 1,
            "attachment_size_limit": 10 * 2**20,
            "context": 1,
            "locale": {"en": "en-US"}.get(self.language, self.language),
            "user": self.profile,
            "channel": {"id": self.address, "type": 1},
            **fields,
        }
        await self.service.gateway.dispatch("INTERACTION_CREATE", event)
        return interaction


class FakeDiscord(FakeChat):
    name = "discord"
    user_type = DiscordUser

    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.gateway = FakeGateway(self, BOT)
        self.commands = {}  # as published, by name
        self.interactions = {}  # by token
        self.history = defaultdict(list)  # by channel
        self.unreadable = set()  # channels whose history is a 503
        self.by_nonce = {}
        self.is_user_installable = False
        self._violations = []  # of Discord's own description of its API
        self._serials = itertools.count(1)

    async def __aexit__(self, *_):
        await super().__aexit__()
        assert not self._violations, self._violations

    @property
    def env(self):
        return {
            "KENANG_DISCORD_TOKEN": self.token,
            "KENANG_DISCORD_API_URL": f"{self.url}/api/v10",
            "KENANG_DISCORD_GATEWAY_URL": self.gateway.url,
        }

    def snowflake(self):
        return str((int(self.now().timestamp() * 1000) - EPOCH_MS) << 22 | next(self._serials) % 2**22)

    async def post(self, channel_id, author, **fields):
        """Put a message in a channel. The bot hears of it even if it is the author."""
        message = {"id": self.snowflake(), "channel_id": channel_id, "type": 0, "author": author}
        message |= {"content": "", **fields}
        self.history[channel_id].append(message)
        if self.gateway.intents & DIRECT_MESSAGES:
            await self.gateway.dispatch("MESSAGE_CREATE", message)
        return message

    def _is_connected(self):
        return self.gateway.live

    def _routes(self):
        return [
            web.get("/cdn/{file}", self._download),
            web.get("/gateway", self.gateway.serve),
            self._route("GET", "/users/@me", self._me),
            self._route("GET", "/oauth2/applications/@me", self._application),
            self._route("PUT", f"/applications/{BOT['id']}/commands", self._put_commands),
            self._route("POST", "/channels/{channel}/typing", self._typing),
            self._route("POST", "/channels/{channel}/messages", self._create_message),
            self._route("GET", "/channels/{channel}/messages", self._messages),
            self._route("POST", "/users/@me/channels", self._open_dm),
            self._route("POST", "/interactions/{id}/{token}/callback", self._callback),
            self._route("POST", f"/webhooks/{BOT['id']}/{{token}}", self._follow_up),
        ]

    def _route(self, method, path, handler):
        async def handle(request):
            try:
                # An interaction's token stands in for the bot's.
                if "{token}" not in path and request.headers.get("Authorization") != f"Bot {self.token}":
                    raise Refusal(401, 0, "401: Unauthorized")
                body = await _body(request)
                if found := discord_openapi.violations(method, request.path, request.query, body):
                    self._violations += found
                    raise Refusal(400, 50035, "Invalid Form Body")
                result = await handler({**request.match_info, **request.query}, body)
            except Refusal as refusal:
                return respond(refusal.body, refusal.status)
            return web.Response(status=204) if result is None else respond(result)

        return web.route(method, f"/api/v10{path}", handle)

    async def _me(self, _path, _body):
        return BOT

    async def _application(self, _path, _body):
        about = {"id": BOT["id"], "name": "Kenang", "description": "", "icon": None, "owner": BOT}
        about["integration_types_config"] = {"0": {}} | ({"1": {}} if self.is_user_installable else {})
        return about | {"bot_public": False, "bot_require_code_grant": False, "verify_key": ""}

    async def _put_commands(self, _path, commands):
        for part in [part for command in commands for part in (command, *command.get("options", ()))]:
            descriptions = [part["description"], *part.get("description_localizations", {}).values()]
            if not re.fullmatch(r"[-\w]{1,32}", part["name"]) or not part["name"].islower():
                raise Refusal(400, 50035, "Invalid Form Body: name")
            if not all(1 <= len(description) <= 100 for description in descriptions):
                raise Refusal(400, 50035, "Invalid Form Body: description")
        if not self.is_user_installable and any(1 in each.get("integration_types", ()) for each in commands):
            raise Refusal(400, 50035, "Invalid Form Body: integration_types")
        self.commands = {
            command["name"]: {"id": self.snowflake(), "application_id": BOT["id"], **command}
            for command in commands
        }
        self.menu = list(self.commands)
        return list(self.commands.values())

    async def _open_dm(self, _path, body):
        return {"id": self.user(int(body["recipient_id"])).address, "type": 1}

    async def _messages(self, path, _body):
        if path["channel"] in self.unreadable:
            raise Refusal(503, 0, "Unavailable")
        after = [each for each in self.history[path["channel"]] if int(each["id"]) > int(path["after"])]
        return after[: min(int(path["limit"]), 100)][::-1]

    async def _typing(self, path, _body):
        self._recipient(path).typing_count += 1

    async def _create_message(self, path, body):
        self._check(body)
        nonce = body.get("nonce")
        if len(str(nonce)) > 25:
            raise Refusal(400, 50035, "Invalid Form Body: nonce")
        if not (nonce and body.get("enforce_nonce") and nonce in self.by_nonce):
            self.by_nonce[nonce] = await self._deliver(self._recipient(path), body)
        return self.by_nonce[nonce]

    async def _callback(self, path, body):
        interaction = self.interactions.get(path["token"])
        if interaction and interaction.state != "new":
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if not interaction or time.monotonic() - interaction.began > 3:
            raise Refusal(404, 10062, "Unknown interaction")
        if body["type"] == 5:
            interaction.state = "deferred"
        elif body["type"] in (6, 7):  # a button's, which may edit its message
            interaction.state = "answered"
            if body.get("data", {}).get("components") == []:
                interaction.message.buttons.clear()
        else:
            await self._answer(interaction, body["data"])
        return {"interaction": {"id": path["id"], "type": 2}}

    async def _follow_up(self, path, body):
        interaction = self.interactions.get(path["token"])
        if not interaction or interaction.state == "new" or time.monotonic() - interaction.began > 15 * 60:
            raise Refusal(404, 10015, "Unknown Webhook")
        return await self._answer(interaction, body)

    async def _answer(self, interaction, body):
        self._check(body)
        interaction.state = "answered"
        return await self._deliver(interaction.user, body)

    def _check(self, body):
        if failure := self._scripted_failure():
            code = (50007 if failure.status == 403 else 0) if failure.code is None else failure.code
            raise Refusal(failure.status, code, "Scripted failure", retry_after=failure.retry_after)
        rows = [row["components"] for row in body.get("components", ())]
        keys = [each["custom_id"] for row in rows for each in row]
        if len(rows) > 5 or not all(0 < len(row) <= 5 for row in rows) or len(set(keys)) < len(keys):
            raise Refusal(400, 50035, "Invalid Form Body: components")
        if body.get("flags", 0) & VOICE_MESSAGE:
            [sound] = body["attachments"]
            if body.get("content") or not (sound.get("duration_secs") and sound.get("waveform")):
                raise Refusal(400, 50161, "Voice messages must have supporting metadata, and no content")
            return
        if not (body.get("content") or "").strip():
            raise Refusal(400, 50006, "Cannot send an empty message")
        if utf16_length(body["content"]) > 2000:
            raise Refusal(400, 50035, "Invalid Form Body: content")

    async def _deliver(self, user, body):
        text = body.get("content") or ""
        shown = CODE_OR_ESCAPE.sub(lambda match: match[1] or match[0], text)
        name, content = file = body.get("file") or (None, None)
        sent = {"picture": content} if name == "picture.png" else {"file": name and file}
        sent = {"voice": content} if body.get("flags", 0) & VOICE_MESSAGE else sent
        rows = body.get("components", ())
        buttons = {each["label"]: each["custom_id"] for row in rows for each in row["components"]}
        user.received.append(Received(text=shown, raw=body, buttons=buttons, **sent))
        return await self.post(user.address, BOT, content=text)

    def _recipient(self, path):
        if user := self._users.get(int(path["channel"]) - CHANNEL_OFFSET):
            return user
        raise Refusal(404, 10003, "Unknown Channel")
