"""/web: a link that signs the person in to the memory page."""

from bot.commands.base import Request
from bot.services import web_address
from bot.store import web_keys


async def link(request: Request) -> str:
    say, settings = request.say, request.settings
    if request.item.account_id is None:  # in the terminal, where there may be no server
        return say("web.terminal")
    url = await web_address.sign_in_link(
        await request.transaction(), settings, request.person.id, request.now
    )
    answer = say("web.link", url=url, minutes=web_keys.LINK_MINUTES)
    if settings.web_url:
        return answer
    return f"{answer}\n\n{say('web.loopback', port=web_address.port(settings))}"
