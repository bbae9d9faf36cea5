"""Looking up and formatting the bot's own phrases."""

import tomllib
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from memory import Claim, Person
from memory.archive import platform_name
from memory.claims.attributes import NOTED_BY

FALLBACK = "en"


@cache
def catalogues() -> dict[str, dict[str, str]]:
    """Each language's phrases, by dotted keys such as "memory.heading"."""
    return {
        file.name.removesuffix(".toml"): _flattened(tomllib.loads(file.read_text("utf-8")))
        for file in files("bot.locales").iterdir()
        if file.name.endswith(".toml")
    }


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def supported(tag: str | None) -> str | None:
    """Our language for a tag like "en-GB", if we have it."""
    code = (tag or "").partition("-")[0].lower()
    return code if code in catalogues() else None


@dataclass(frozen=True)
class Translator:
    """Formats phrases in one language, falling back to English: `say("memory.retired", fact=...)`."""

    language: str | None

    def __call__(self, key: str, /, **values: object) -> str:
        own = catalogues()[supported(self.language) or FALLBACK]
        return (own.get(key) or catalogues()[FALLBACK][key]).format(**values)

    def __contains__(self, key: str) -> bool:
        return key in catalogues()[FALLBACK]

    def day(self, at: date) -> str:
        return f"{at.day} {self('months').split()[at.month - 1]} {at.year}"

    def weekday_and_day(self, at: date) -> str:
        return f"{self('weekdays').split()[at.weekday()]} {self.day(at)}"

    def stamp(self, at: datetime, *platforms: str | None) -> str:
        """When and where, as in "12 Nov 2026 09:30 · Telegram"."""
        where = ", ".join(platform_name(platform) for platform in platforms if platform)
        return " · ".join(filter(None, [f"{self.day(at)} {at:%H:%M}", where]))

    def attribute(self, name: str) -> str:
        """Translate a claim's attribute. They are stored in English, and only the usual ones are listed."""
        if name.startswith(NOTED_BY):
            return self("attributes.noted_by", name=name.removeprefix(NOTED_BY))
        return self(f"attributes.{name}") if f"attributes.{name}" in self else name

    def fact(self, claim: Claim) -> str:
        return replace(claim, attribute=self.attribute(claim.attribute)).wording

    def page(self, page: int, pages: int, command: str) -> str:
        more = self("list.more", next=f"{command} {page + 1}") if page < pages else ""
        return f"{self('list.page', page=page, pages=pages)} {more}".strip()

    def name(self, person: Person) -> str:
        return self("owner", name=person.name) if person.is_owner else person.name
