"""Turns Markdown into what Telegram shows: plain text and a list of entities."""

import re

from telegram import MessageEntity
from telegramify_markdown import convert
from telegramify_markdown.config import RenderConfig

from bot.platforms.splitting import utf16_length

MAX_LENGTH = 4096
MAX_ENTITIES = 100  # Telegram ignores the rest

# The renderer drops whatever looks like HTML, such as the end of "List<String>".
# So "<" passes through it as a noncharacter of the same length.
_TAG_START = re.compile(r"<(?!https?://)")
_PLACEHOLDER = "\ufdd0"


def _without_emoji() -> RenderConfig:
    """Configure the renderer to add no emoji, since the person may have asked for none."""
    config = RenderConfig.isolated()
    config.cite_expandable = False
    symbols = config.markdown_symbol
    symbols.heading_level_1 = symbols.heading_level_2 = symbols.heading_level_3 = symbols.heading_level_4 = ""
    symbols.image = symbols.link = ""
    symbols.task_completed, symbols.task_uncompleted = "[x]", "[ ]"
    symbols.unordered_list_item = "•"
    return config


_CONFIG = _without_emoji()


def render(markdown: str) -> tuple[str, list[MessageEntity]]:
    """Render Markdown, or leave it as it is if nothing would show."""
    try:
        text, entities = convert(_TAG_START.sub(_PLACEHOLDER, markdown), config=_CONFIG)
    except Exception:  # such as LaTeX nested past the recursion limit; the words matter more than their look
        return markdown, []
    if not text.strip():
        return markdown, []
    return text.replace(_PLACEHOLDER, "<"), [MessageEntity(**entity.to_dict()) for entity in entities]


def rendered_length(markdown: str) -> int:
    """Measure a piece against MAX_LENGTH, counting too many entities as too much text."""
    text, entities = render(markdown)
    return max(utf16_length(text), len(entities) * MAX_LENGTH // MAX_ENTITIES)
