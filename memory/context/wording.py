"""How each layer reads in a prompt."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from memory import archive, prompts
from memory.archive import Message
from memory.archive.summaries import Summary
from memory.claims import Claim, attributes, corrections, dates
from memory.claims.corrections import Correction
from memory.companion.projects import Project
from memory.context.trace_lines import Line
from memory.lessons import Lesson
from memory.models.chat import ChatTurn
from memory.state import State, channels
from memory.text import one_line

_PHRASES = prompts.table("context")
_PAUSE = timedelta(hours=1)  # after which a turn is dated


def stretch(first: Message, zone: ZoneInfo) -> str:
    platform = prompts.quoted(archive.platform_name(first.platform))
    return str(
        _PHRASES["excerpt_on" if platform else "excerpt"].format(
            when=_moment(first.at, zone), platform=platform
        )
    )


def said(message: Message, text: str) -> str:
    return f"{_speaker(message)}: {prompts.quoted(text)}"


def marked(message: Message, text: str, corrected: Sequence[Correction]) -> str:
    """A message's text, or as much as is shown, with a note on whatever in it has been corrected since."""
    shown = f"{message.quoted or ''} {text}"
    return text + corrections.notes(corrections.found_in(corrected, shown, message.at, message.id))


def outdated(old: Claim, known: Sequence[Claim], zone: ZoneInfo) -> str:
    """Mark a claim as outdated. It gives the new value, or a small model goes by the one just read."""
    successors = [
        each.value
        for each in known
        if (each.subject, each.attribute, each.ending) == (old.subject, old.attribute, None)
        and attributes.is_single_valued(each.attribute)
    ]
    form = _PHRASES["superseded" if successors else "outdated"]
    return prompts.quoted(
        form.format(wording=old.wording, ending=_ending(old, zone), value=", ".join(successors))
    )


def _speaker(message: Message) -> str:
    role = "forwarded" if message.origin == "forwarded" else message.role
    if message.name:
        return str(_PHRASES["named"][role].format(speaker=prompts.inert(one_line(message.name, 64))))
    return str(_PHRASES[role])


def turn(message: Message) -> ChatTurn:
    text = message.text
    if message.origin == "forwarded":
        text = _PHRASES["forwarded_turn"].format(text=text)
    if message.quoted:
        text = _PHRASES["replying_turn"].format(quoted=one_line(message.quoted), text=text)
    return ChatTurn(role="assistant" if message.role == "assistant" else "user", text=prompts.inert(text))


def asked(messages: Sequence[Message]) -> str:
    """The messages to answer, as the text of one turn."""
    return "\n\n".join(turn(message).text for message in messages)


def turns(messages: Sequence[Message], zone: ZoneInfo, now: datetime) -> list[ChatTurn]:
    """The messages as turns, with the time after each pause, and at the start if they had one or are over."""
    times = [*(each.at.astimezone(zone) for each in messages), now.astimezone(zone)]
    pauses = [later - at > _PAUSE or later.date() != at.date() for at, later in itertools.pairwise(times)]
    found = []
    for message, is_dated in zip(messages, [any(pauses), *pauses], strict=False):
        if is_dated:  # as the user's, or a model would copy it
            found.append(
                ChatTurn(role="user", text=_PHRASES["excerpt"].format(when=_moment(message.at, zone)))
            )
        elif not found and message.role == "assistant":  # chat templates want the user to begin
            found.append(ChatTurn(role="user", text=_PHRASES["unprompted"]))
        found.append(turn(message))
    return found


def project(project: Project) -> str:
    lines = [_PHRASES["project"].format(name=prompts.inert(project.name))]
    if project.pins:
        lines.append(_PHRASES["pins"])
        lines += [prompts.quoted(_PHRASES["pin"].format(text=text)) for text in project.pins.values()]
    return "\n".join(lines)


def summary(summary: Summary, zone: ZoneInfo, corrected: Sequence[Correction]) -> str:
    first = summary.first_at.astimezone(zone)
    line = _PHRASES["summary"][summary.kind].format(
        title=summary.title,
        text=summary.text,
        day=_date(first),
        month=f"{first:%B %Y}",
        last=_day(summary.last_at, zone),
    )
    return prompts.quoted(
        line + corrections.notes(corrections.found_in(corrected, summary.text, summary.last_at))
    )


def last_talk(last: Message, zone: ZoneInfo, now: datetime) -> str:
    days = (now.astimezone(zone).date() - last.at.astimezone(zone).date()).days
    ago = _PHRASES["ago"][min(days, 2)].format(days=days)
    return str(_PHRASES["last_talk"].format(ago=ago, when=_moment(last.at, zone)))


def lesson(lesson: Lesson, corrected: Sequence[Correction]) -> str:
    form = "own_lesson" if lesson.rule == lesson.quote else "lesson"
    if lesson.is_edited or corrections.found_in(corrected, lesson.quote, lesson.learned_at):
        form = "bare_lesson"
    note = corrections.notes(corrections.found_in(corrected, lesson.rule, lesson.learned_at))
    return prompts.quoted(_PHRASES[form].format(rule=lesson.rule, quote=lesson.quote) + note)


def claim(
    claim: Claim, zone: ZoneInfo, now: datetime, corrected: Sequence[Correction], *, is_brief: bool
) -> str:
    wording = claim.wording
    if claim.began:
        wording = _PHRASES["began"].format(wording=wording, day=_date(claim.began))
    elif claim.first_day and claim.last_day:
        days = dict.fromkeys(map(_date, (claim.first_day, claim.last_day)))
        wording = _PHRASES["dated"].format(wording=wording, days=_PHRASES["to"].join(days))
    if ages := dates.ages_now(claim, claim.valid_from, now):
        wording = _PHRASES["aged"].format(wording=wording, least=ages[0], most=ages[1])
    if claim.ending:
        wording = _PHRASES["past"].format(wording=wording, ending=_ending(claim, zone))
    # Another's fact with the same value, from other words, is none the worse.
    corrected = [each for each in corrected if each.old != claim.value or each.said_at == claim.said_at]
    # A small model is given no quote, since it would repeat the "my" in it as its own.
    if not claim.quote:
        form = "edited_claim"
    elif attributes.is_by_assistant(claim.attribute):
        form = "noted_claim"
    elif claim.quote == claim.value or corrections.found_in(corrected, claim.quote, claim.said_at):
        form = "own_claim"
    else:
        form = "brief_claim" if is_brief else "claim"
    line = _PHRASES[form].format(wording=wording, date=_day(claim.said_at, zone), quote=claim.quote)
    # "Take Raka to the zoo" needs a note once he is Rafa.
    names = [each for each in corrected if each.claim_id is None]
    return prompts.quoted(line + corrections.notes(corrections.found_in(names, claim.value, claim.said_at)))


def _ending(claim: Claim, zone: ZoneInfo) -> str:
    assert claim.valid_until
    return str(_PHRASES["endings"][claim.ending].format(date=_day(claim.valid_until, zone)))


def state(state: State, zone: ZoneInfo) -> Iterator[str]:
    phrases = _PHRASES["state"]
    yield from (phrases[name] for name in channels.notable(state.levels) or ["steady"])
    for name, topics in (("exciting", state.exciting), ("draining", state.draining)):
        if topics:
            yield prompts.quoted(phrases[name].format(topics=", ".join(topics)))
    if state.last_casual_at:
        yield phrases["last_casual"].format(date=_day(state.last_casual_at, zone))


def topics_in(lines: Sequence[Line]) -> Iterator[tuple[str, str]]:
    """The topics that `state` listed, after "exciting" or "draining"."""
    for line, name in itertools.product(lines, ("exciting", "draining")):
        start, _, end = _PHRASES["state"][name].partition("{topics}")
        if line.text.startswith(start):
            yield name, line.text.removeprefix(start).removesuffix(end)


def local_time(now: datetime, zone: ZoneInfo) -> str:
    return str(_PHRASES["now"].format(when=_moment(now, zone), zone=zone.key))


def local_hour(now: datetime, zone: ZoneInfo) -> str:
    local = now.astimezone(zone)
    return str(_PHRASES["hour"].format(day=f"{local:%A} {_date(local)}", hour=local.hour, zone=zone.key))


def _day(at: datetime, zone: ZoneInfo) -> str:
    return _date(at.astimezone(zone))


def _date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _moment(at: datetime, zone: ZoneInfo) -> str:
    local = at.astimezone(zone)
    return f"{local:%A} {_day(at, zone)}, {local:%H:%M}"
