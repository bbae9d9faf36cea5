"""Learning from a chat server's refusal what to send it instead."""

import re
from collections.abc import Mapping
from typing import Any

import openai

from memory.models import complaints, wire
from memory.models.failures import is_blind, is_too_long
from memory.models.limits import Feature, Limits

_REFUSALS = (400, 404, 413, 422, 429, 500, 501)  # llama.cpp reports a chat template's objection as a 500
_NO_SYSTEM_ROLE = (
    "system role",
    "developer instruction",
    "does not support 'system'",
    "roles must alternate",
)
_NO_TOOLS = re.compile(
    r"(?:support|unknown|unrecognized|extra inputs).{0,40}(?:tools?\b|function)"
    r"|tool.{0,60}(?:not (?:\w+ )?support|unsupported|requires)"
)
_WANTS_REASONING = re.compile(r"passed back|missing|required")
_PLAIN_FIELDS: tuple[Feature, ...] = (
    "reasoning_effort",
    "chat_template_kwargs",
    "temperature",
    "top_p",
    "stream_options",
    "stream",
)
_NUMBER = r"[a-z :(]{0,15}(\d[\d,]{2,10})"
_PER_MINUTE = re.compile(rf"tokens per min\w* \(tpm\): limit{_NUMBER}")
_BEFORE_WINDOW = (
    r"n_ctx'|(?:context|model) (?:length|size|window)|token limit|while limit|tokens >|tokens allowed"
    r"|`max_new_tokens` must be <=|input length should be \[1,"
)
_WINDOW = re.compile(rf"(?:{_BEFORE_WINDOW}){_NUMBER}")
_AT_MOST = r"at most|less than or equal to|exceeds the|<=|\d >|\[1,"
_LONGEST_ANSWER = re.compile(rf"max_(?:completion_)?tokens.{{0,80}}?(?:{_AT_MOST}){_NUMBER}")
_OF_THE_PROMPT = re.compile("context|prompt|input|of the messages|too large")
_SMALLEST_WINDOW = 1024


def learn(limits: Limits, error: Exception, request: Mapping[str, Any]) -> bool:
    """Note what the server objects to. Returns whether that is news, so that another try would differ."""
    if not isinstance(error, openai.APIStatusError) or error.status_code not in _REFUSALS:
        return False
    message = complaints.of(error.body, request)
    if limit := _number(_PER_MINUTE, message):  # which counts the longest answer allowed, not the one given
        return _lower(limits, "window", limit) | _lower(limits, "longest_answer", limit // 4)
    if error.status_code == 429:
        return False
    if not _WINDOW.search(message) and (limit := _number(_LONGEST_ANSWER, message)):
        return _lower(limits, "longest_answer", limit)
    if is_too_long(error.status_code, message):
        stated = _number(_WINDOW, message)
        # With no figure, all that is known is that this was too much, unless its pictures were.
        if not stated and (wire.pictures(request) or not _OF_THE_PROMPT.search(message)):
            return False
        return _lower(limits, "window", max(stated or wire.tokens(request), _SMALLEST_WINDOW))
    feature = _refused_feature(error.status_code, message, request, limits.off)
    return feature is not None and limits.switch_off(feature)


def _refused_feature(
    status: int, message: str, request: Mapping[str, Any], off: set[Feature]
) -> Feature | None:
    if request["messages"][0]["role"] == "system" and any(phrase in message for phrase in _NO_SYSTEM_ROLE):
        return "system"
    if wire.pictures(request) == 1 and is_blind(message):  # with more, it may be their number
        return "vision"
    if "reasoning_content" in message and _WANTS_REASONING.search(message):
        return "turns_without_reasoning"
    if "reasoning_effort" in message and "reasoning_effort" in request:
        return "reasoning_effort"
    if "reasoning_effort" in message and "tools" in request and "thinking_with_tools" not in off:
        return "thinking_with_tools"
    sent_back = {name for each in request["messages"] for name in wire.REASONING_FIELDS if name in each}
    if any(name in message for name in sent_back):
        return "reasoning_sent_back"
    # Before tools: it may take them, but not while streaming.
    if "stream" in request and re.search(r"support.{0,40}\bstreaming\b|\bstreaming\b.{0,40}support", message):
        return "stream"
    if "tools" in request and _NO_TOOLS.search(message):
        return "tools"
    if status in (404, 500):
        return None
    if "max_tokens" in request and "max_completion_tokens" in message:
        return "max_tokens"
    if field := next(
        (each for each in _PLAIN_FIELDS if each in request and re.search(rf"\b{each}\b", message)), None
    ):
        return field
    if "response_format" in request and any(
        word in message for word in ("response_format", "json", "schema")
    ):
        kind: Feature = request["response_format"]["type"]
        return kind
    return None


def _number(pattern: re.Pattern[str], message: str) -> int | None:
    found = pattern.search(message)
    return int(found[1].replace(",", "")) if found else None


def _lower(limits: Limits, name: str, value: int) -> bool:
    if is_lower := value < (getattr(limits, name) or value + 1):
        setattr(limits, name, value)
    return is_lower
