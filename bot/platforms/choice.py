"""The platforms that the settings ask for. A library is imported only if its platform is used."""

from collections.abc import Iterator

from bot.platforms.base import Platform
from bot.settings import Settings


def configured(settings: Settings) -> Iterator[Platform]:
    if settings.telegram_token:
        from bot.platforms.telegram import Telegram

        yield Telegram(settings.telegram_token.get_secret_value(), settings.telegram_api_url)
    if settings.discord_token:
        from bot.platforms.discord import Discord

        yield Discord(
            settings.discord_token.get_secret_value(), settings.discord_api_url, settings.discord_gateway_url
        )
