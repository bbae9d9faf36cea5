"""/web: a link that signs the person in to the memory page."""

from bot.commands.base import Request
from bot.services import web_address
from bot.store import web_keys


async def link(request: Request) -> str:
    say, settings = request.say, request.settings
    if request.item.account_id is None:  # no server need be running
        return say("web.terminal")
    url = await web_address.sign_in_link(
        await request.transaction(), settings, request.person.id, request.now
    )
    answer = say("web.link", url=url, minutes=web_keys.LINK_MINUTES)
    return (
        answer if settings.web_url else f"{answer}\n\n{say('web.loopback', port=web_address.port(settings))}"
    )
