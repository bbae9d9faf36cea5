"""The Telegram Bot API on a loopback port, with its limits enforced."""

import asyncio
import itertools
import json
import re
from collections import deque
from contextlib import suppress
from http import HTTPStatus

from aiohttp import web

from tests.fakes.chat import FakeChat, Received, User, utf16_length

BOT = {"id": 7000000001, "is_bot": True, "first_name": "Kenang", "username": "kenang_test_bot"}
TOKEN = f"{BOT['id']}:fake-telegram-token-for-loopback-use"


class Refusal(Exception):
    def __init__(self, status, reason, **extra):
        self.status = status
        description = f"{HTTPStatus(status).phrase}: {reason}"
        self.body = {"ok": False, "error_code": status, "description": description, **extra}


class TelegramUser(User):
    @property
    def address(self):
        return str(self.id)

    async def send_file(self, name, content, caption="", size=None, **options):
        key = self.service.store(content)
        file = {"file_id": key, "file_unique_id": key, "file_size": size or len(content or b"")}
        fields = {
            "jpg": {"photo": [file | {"width": 1, "height": 1}]},
            "ogg": {"voice": file | {"duration": 1}},
        }.get(name[-3:], {"document": file | {"file_name": name}})
        return await self.say(None, caption=caption or None, **fields, **options)

    async def say(self, text, forwarded=False, **fields):
        content = {"text": text}
        if forwarded:
            content["forward_origin"] = {"type": "hidden_user", "date": 1, "sender_user_name": "Budi"}
        message = self.message(**content | fields)
        self.service.topics.add(message.get("message_thread_id"))
        self.service.push(message=message)
        return message

    async def tap(self, message, key):
        query_id = str(next(self.service.query_ids))
        shown = self.service.message(self.id, BOT)
        self.service.open_queries.add(query_id)
        self.service.tapped[self.id, shown["message_id"]] = message
        query = {"id": query_id, "from": self.message()["from"], "chat_instance": "1", "data": key}
        self.service.push(callback_query=query | {"message": shown})

    async def reply(self, message, text):
        return await self.say(text, reply_to_message=message)

    async def edit(self, message, text):
        self.service.push(edited_message=message | {"text": text, "edit_date": message["date"] + 1})

    async def say_in_group(self, text):
        self.service.push(message=self.message(text=text, chat={"id": -100, "type": "group"}))

    def message(self, **content):
        """A message from this user, as an update carries it."""
        sender = {"id": self.id, "is_bot": False, "first_name": self.name, "language_code": self.language}
        return self.service.message(self.id, sender, **content)


class FakeTelegram(FakeChat):
    name = "telegram"
    user_type = TelegramUser

    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.menus = {}  # descriptions by language, then by command; "" is the default language
        self.unconfirmed = []
        self.webhook = None
        self.calls = deque(maxlen=100)  # the latest methods, each with its form
        self.refusal = lambda method, form: None  # a status with which a proxy answers a call, as a page
        self.topics = set()  # that somebody has written in
        self.draft_wait = 0  # if set, every draft earns a flood wait of so many seconds
        self.serves_files = True  # a self-hosted server does not
        self.local_folder = None  # where one that runs with --local puts them
        self.query_ids = itertools.count(1)
        self.open_queries = set()  # whose buttons are still spinning
        self.tapped = {}
        self._update_ids = itertools.count(500)
        self._message_ids = {}  # each chat counts for itself
        self._poll = None  # the future that ends the long poll in progress

    @property
    def env(self):
        return {"KENANG_TELEGRAM_TOKEN": self.token, "KENANG_TELEGRAM_API_URL": self.url}

    def push(self, **update):
        """Queue any update, well formed or not."""
        self.unconfirmed.append({"update_id": next(self._update_ids), **update})
        self._end_poll("update")

    def message(self, chat_id, sender, **content):
        message = {
            "message_id": next(self._message_ids.setdefault(chat_id, itertools.count(1))),
            "date": int(self.now().timestamp()),
            "chat": {"id": chat_id, "type": "private"},
            "from": sender,
        }
        return message | {key: value for key, value in content.items() if value is not None}

    def _routes(self):
        return [
            web.post("/bot{token}/{method}", self._call),
            web.get("/file/bot{token}/{file}", self._download),
        ]

    def _is_connected(self):
        return self._poll is not None and not self._poll.done()

    def _end_poll(self, reason):
        if self._is_connected():
            self._poll.set_result(reason)

    async def _call(self, request):
        methods = {
            "getMe": self._get_me,
            "deleteWebhook": self._delete_webhook,
            "getUpdates": self._get_updates,
            "setMyCommands": self._set_my_commands,
            "sendChatAction": self._send_chat_action,
            "sendMessage": self._send_message,
            "getFile": self._get_file,
            "sendDocument": self._send_document,
            "sendPhoto": self._send_photo,
            "sendVoice": self._send_voice,
            "sendMessageDraft": self._send_draft,
            "answerCallbackQuery": self._answer_query,
            "editMessageReplyMarkup": self._edit_keyboard,
        }
        try:
            if request.match_info["token"] != self.token:
                raise Refusal(401, "invalid token")
            if not (method := methods.get(request.match_info["method"])):
                raise Refusal(404, "method not found")
            form = dict(await request.post())
            self.calls.append((request.match_info["method"], form))
            if status := self.refusal(request.match_info["method"], form):
                for upload in [each for each in form.values() if isinstance(each, web.FileField)]:
                    upload.file.close()
                return web.Response(status=status, text="<html>No</html>")
            return web.json_response({"ok": True, "result": await method(form)})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.status)

    async def _get_me(self, _form):
        return BOT

    async def _delete_webhook(self, form):
        self.webhook = None
        if form.get("drop_pending_updates") == "true":
            self.unconfirmed.clear()
        return True

    async def _get_updates(self, form):
        if self.webhook:
            raise Refusal(409, "can't use getUpdates method while webhook is active")
        self._end_poll("replaced")
        offset = int(form.get("offset", 0))
        self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
        if not self.unconfirmed and int(form.get("timeout", 0)):
            self._poll = asyncio.get_running_loop().create_future()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(int(form.get("timeout", 0)), 50)):
                    if await self._poll == "replaced":
                        raise Refusal(409, "terminated by other getUpdates request")
        kinds = json.loads(form.get("allowed_updates", "[]"))
        self.unconfirmed = [each for each in self.unconfirmed if "callback_query" not in each.keys() - kinds]
        return self.unconfirmed[: int(form.get("limit", 100))]

    async def _set_my_commands(self, form):
        menu = {entry["command"]: entry["description"] for entry in json.loads(form["commands"])}
        language = form.get("language_code", "")
        if not re.fullmatch("([a-z]{2})?", language):
            raise Refusal(400, "invalid language code specified")
        if len(menu) > 100:
            raise Refusal(400, "BOT_COMMANDS_TOO_MUCH")
        for name, description in menu.items():
            if not re.fullmatch("[a-z0-9_]{1,32}", name) or not 1 <= len(description) <= 256:
                raise Refusal(400, "BOT_COMMAND_INVALID")
        self.menus[language] = menu
        self.menu = list(self.menus.get("", ()))
        return True

    async def _send_chat_action(self, form):
        self._recipient(form).typing_count += 1
        return True

    async def _send_message(self, form):
        if failure := self._scripted_failure():
            wait = {"parameters": {"retry_after": failure.retry_after}} if failure.status == 429 else {}
            raise Refusal(failure.status, "scripted failure", **wait)
        user = self._recipient(form)
        text, entities = _formatted(form, "text", "entities", 4096)
        if not text.strip():
            raise Refusal(400, "message text is empty")
        user.received.append(Received(text=text, entities=entities, raw=form, buttons=_buttons(form)))
        return self.message(user.id, BOT, text=text)

    async def _send_draft(self, form):
        if self.draft_wait:
            raise Refusal(429, "retry later", parameters={"retry_after": self.draft_wait})
        if not int(form["draft_id"]):
            raise Refusal(400, "RANDOM_ID_INVALID")
        self._recipient(form).drafts.append(_formatted(form, "text", "entities", 4096)[0])
        return True

    async def _get_file(self, form):
        path = key = form["file_id"]
        if self.local_folder:
            (path := self.local_folder / key).write_bytes(self.files[int(key)])
        elif len(self.files[int(key)] or b"") > 20 * 2**20:
            raise Refusal(400, "file is too big")
        return {"file_id": key, "file_unique_id": key, "file_path": str(path)}

    async def _download(self, request):
        if self.serves_files and self.files[int(request.match_info["file"])] is None:
            return web.Response(status=502)
        return await super()._download(request) if self.serves_files else web.Response(status=404)

    async def _send_document(self, form):
        sent = form["document"].filename, _uploaded(form["document"], 50 * 2**20)
        user, (caption, _) = self._recipient(form), _formatted(form, "caption", "caption_entities", 1024)
        user.received.append(Received(text=caption, raw=form, file=sent))
        return self.message(user.id, BOT, caption=caption)

    async def _send_photo(self, form):
        picture = _uploaded(form["photo"], 10 * 2**20)
        if failure := self._scripted_failure():
            raise Refusal(failure.status, "scripted failure")
        user, (caption, _) = self._recipient(form), _formatted(form, "caption", "caption_entities", 1024)
        user.received.append(Received(text=caption, raw=form, picture=picture, buttons=_buttons(form)))
        return self.message(user.id, BOT, caption=caption)

    async def _send_voice(self, form):
        sound = _uploaded(form["voice"], 50 * 2**20)
        if failure := self._scripted_failure():
            wait = {"parameters": {"retry_after": failure.retry_after}} if failure.status == 429 else {}
            raise Refusal(failure.status, "scripted failure", **wait)
        user = self._recipient(form)
        user.received.append(Received(text="", raw=form, voice=sound))
        return self.message(user.id, BOT)

    async def _answer_query(self, form):
        if form["callback_query_id"] not in self.open_queries:
            raise Refusal(400, "query is too old and response timeout expired or query ID is invalid")
        self.open_queries.remove(form["callback_query_id"])
        return True

    async def _edit_keyboard(self, form):
        self.tapped[int(form["chat_id"]), int(form["message_id"])].buttons.clear()
        return self.message(int(form["chat_id"]), BOT)

    def _recipient(self, form):
        if not (form["chat_id"].isdecimal() and (user := self._users.get(int(form["chat_id"])))):
            raise Refusal(400, "chat not found")
        if "message_thread_id" in form and int(form["message_thread_id"]) not in self.topics:
            raise Refusal(400, "message thread not found")
        return user


def _buttons(form):
    rows = json.loads(form.get("reply_markup", '{"inline_keyboard": []}'))["inline_keyboard"]
    buttons = {each["text"]: each["callback_data"] for row in rows for each in row}
    if not all(label and 1 <= len(key.encode()) <= 64 for label, key in buttons.items()):
        raise Refusal(400, "BUTTON_DATA_INVALID")
    return buttons


def _uploaded(field, limit):
    with field.file as file:
        content = file.read()
    if len(content) > limit:
        raise Refusal(413, "file is too big")
    if not content:
        raise Refusal(400, "file must be non-empty")
    return content


def _formatted(form, text_field, entities_field, limit):
    """A text and the entities that Telegram would keep."""
    text, entities = form.get(text_field, ""), json.loads(form.get(entities_field, "[]"))
    if utf16_length(text) > limit or len(text.encode()) > 32768:
        raise Refusal(400, "message is too long")
    units = text.encode("utf-16-le")
    for entity in entities:
        start, end = entity["offset"], entity["offset"] + entity["length"]
        if not 0 <= start < end <= utf16_length(text):
            raise Refusal(400, "can't parse entities: entity is out of bounds")
        if utf16_length(units[2 * start : 2 * end].decode("utf-16-le", "ignore")) != end - start:
            raise Refusal(400, "entity begins or ends in the middle of a UTF-16 symbol")
        if entity["type"] == "text_link" and not re.match(
            r"https?://[^\s/]+\.\w|tg://", entity.get("url", "")
        ):
            raise Refusal(400, f"entity URL '{entity.get('url', '')}' is invalid: wrong HTTP URL")
    return text, entities[:100]
