"""Reading a chat server's errors. Its own words are never passed on: they can quote the key or the prompt."""

import re
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from memory.models import complaints
from memory.models.chat import ModelFailed, ModelRefused, ModelServerError, OutOfCredit, PromptTooLong

_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "billing_not_active",
    "spend_limit",
    "usage limit",
)
_TOO_LONG = (
    "context length",
    "context_length",
    "context size",
    "context window",
    "model length",
    "model token limit",
    "input length",
    "reduce the length",
    "too long",
    "`max_new_tokens` must be",
    "exceeds the maximum number of tokens",
)
_NO_IMAGES = re.compile(r"image|vision|multi-?modal")


class ErrorInReply(Exception):
    """The status was 200, and the body an error."""

    def __init__(self, body: object) -> None:
        self.body = body


def is_too_long(status: int, message: str) -> bool:
    return (
        status == 413
        or "request too large" in message
        or (status != 429 and any(each in message for each in _TOO_LONG))
    )


def is_blind(message: str) -> bool:
    return bool(_NO_IMAGES.search(message)) and "support" in message


def empty(finish: str | None, model: str, setting: str) -> ModelFailed:
    if finish == "content_filter":
        return _against_rules()
    return ModelServerError(f"{model} gave an empty reply: try again, or change {setting}.")


def _against_rules() -> ModelRefused:
    return ModelRefused("The model's provider refused the conversation under its content rules.", "rules")


def too_long(model: str) -> PromptTooLong:
    return PromptTooLong(f"The prompt is too long for {model}: lower KENANG_CONTEXT_TOKENS.", "too_long")


def explain(error: Exception, request: Mapping[str, Any], model: str, setting: str) -> ModelFailed:
    message = complaints.of(getattr(error, "body", None), request)
    match error:
        case openai.APIStatusError(status_code=status):
            return _explain_status(status, message, model, setting)
        case TimeoutError() | openai.APITimeoutError():
            return ModelServerError(
                f"{model} took too long to answer: check its server, or choose a faster model."
            )
        case openai.APIConnectionError():
            return ModelFailed(
                "The model's server cannot be reached: check KENANG_LLM_BASE_URL, and that it is up.",
                "unreachable",
            )
        case ErrorInReply(body={"code": int(status)}) | openai.APIError(body={"code": int(status)}):
            return _explain_status(status, message, model, setting)
        case ErrorInReply() | openai.APIError() if any(each in message for each in _NO_CREDIT):
            return _explain_status(402, "", model, setting)
        case ErrorInReply() | openai.APIError() | httpx2.TransportError():
            return ModelServerError(f"{model} failed while answering: try again, or change {setting}.")
    return ModelFailed(
        "The server's answer was not a chat reply: check KENANG_LLM_BASE_URL, which often ends in /v1.",
        "address",
    )


def _explain_status(status: int, message: str, model: str, setting: str) -> ModelFailed:
    if status == 402 or any(phrase in message for phrase in _NO_CREDIT):
        return OutOfCredit(
            "The model's account is out of credit: add some, or change KENANG_LLM_API_KEY.", "credit"
        )
    if status == 403 and any(word in message for word in ("moderation", "flagged")):
        return _against_rules()
    if status in (401, 403) or "api key" in message:
        return ModelFailed("The model's server refused the key: check KENANG_LLM_API_KEY.", "key")
    if status in (400, 404, 422, 500, 501) and is_blind(message):
        return ModelRefused(f"{model} cannot see pictures.")
    if status in (404, 405) or "valid model" in message:
        return ModelFailed(
            f"The server has no model {model} at that address: "
            f"check {setting} and KENANG_LLM_BASE_URL, which often ends in /v1.",
            "address",
        )
    if is_too_long(status, message):
        return too_long(model)
    if status == 429:
        return ModelFailed(
            "The model's server is limiting requests: wait a while, or raise the account's limit.", "busy"
        )
    if status >= 500 or status in (408, 409):
        return ModelServerError(
            f"The model's server failed with status {status}: wait a while, or check its log."
        )
    return ModelRefused(f"The server refused the request with status {status}: check {setting}.")
