"""/memory: the claims, each with the words that it came from."""

from typing import get_args

from bot.commands.base import Request
from memory import claims
from memory.claims import Claim, ClaimType

_SHOWN = 40


async def show(request: Request) -> str:
    say, pool = request.say, request.app.pool
    known = await claims.current(pool, request.person.id, _SHOWN)
    if not known:
        return say("memory.nothing")
    sections = [say("memory.heading")]
    for kind in get_args(ClaimType):
        entries = [_entry(request, claim) for claim in known if claim.type == kind]
        if entries:
            sections.append("\n".join([say(f"memory.types.{kind}"), *entries]))
    if more := await claims.count(pool, request.person.id) - len(known):
        sections.append(say("memory.more", count=more))
    return "\n\n".join(sections)


def _entry(request: Request, claim: Claim) -> str:
    stamp = request.say.stamp(request.local(claim.said_at), claim.platform)
    return f"• {claim.wording}\n   “{claim.quote}” ({stamp})"
