"""Where the page listens, and by what names it may be reached."""

from datetime import datetime

from yarl import URL

from bot.settings import Settings
from bot.store import web_keys
from memory.database.connection import Db

DEFAULT_PORT = 8765
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def port(settings: Settings) -> int:
    url = URL(settings.web_url or "")
    is_direct = url.scheme == "http" and url.explicit_port  # with no proxy in between
    return settings.web_port or (url.explicit_port if is_direct else None) or DEFAULT_PORT


def root(settings: Settings) -> str:
    return settings.web_url or f"http://127.0.0.1:{port(settings)}"


def is_ours(settings: Settings, host: str) -> bool:
    """Whether a Host header names this server. Any other name may be DNS rebinding."""
    try:
        return URL(f"http://{host}").host in (*_LOOPBACK, URL(root(settings)).host)
    except ValueError:
        return False


async def sign_in_link(db: Db, settings: Settings, person_id: int, now: datetime) -> str:
    return f"{root(settings)}/sign-in/{await web_keys.issue(db, person_id, now, is_link=True)}"
