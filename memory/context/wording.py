"""How each layer reads in a prompt."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from memory import archive, prompts
from memory.archive import Message
from memory.claims import Claim, attributes, corrections, dates
from memory.claims.corrections import Correction
from memory.companion import documents
from memory.companion.projects import Project
from memory.context.loading import Excerpt
from memory.lessons import Lesson
from memory.models.chat import ChatTurn
from memory.recall.snippets import around
from memory.state import State, channels
from memory.text import one_line

_PHRASES = prompts.table("context")
_LONGEST_EXCERPT = 400  # tokens
_MOST_OUTDATED_NOTES = 3


def excerpt(
    found: Excerpt,
    zone: ZoneInfo,
    keywords: Sequence[str],
    corrected: Sequence[Correction],
    known: Sequence[Claim] = (),
    *,
    tokens: int,
) -> str:
    message, room = found.hit.message, min(tokens, _LONGEST_EXCERPT)
    said = [(message, found.hit.excerpt(room * 2 // 3))]
    if found.neighbour:
        said.append((found.neighbour, around(found.neighbour.text, keywords, room // 4)))
    said.sort(key=lambda pair: (pair[0].at, pair[0].id))
    heading = _PHRASES["excerpt_on" if message.platform else "excerpt"].format(
        when=_moment(message.at, zone), platform=prompts.quoted(archive.platform_name(message.platform))
    )
    unnoted = [each for each in corrected if all(each.claim_id != old.id for old in found.outdated)]
    lines = [f"{_speaker(turn)}: {prompts.quoted(marked(turn, text, unnoted))}" for turn, text in said]
    notes = [_outdated_note(claim, known, zone) for claim in found.outdated[:_MOST_OUTDATED_NOTES]]
    return "\n".join([heading, *lines, *notes])


def marked(message: Message, text: str, corrected: Sequence[Correction]) -> str:
    """A message's text, or as much as is shown, with a note on whatever in it has been corrected since."""
    shown = f"{message.quoted or ''} {text}"
    return text + corrections.notes(corrections.found_in(corrected, shown, message.at, message.id))


def _outdated_note(old: Claim, known: Sequence[Claim], zone: ZoneInfo) -> str:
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
    if message.origin == "imported" and message.speaker:
        return str(_PHRASES["named"][role].format(speaker=prompts.inert(one_line(message.speaker, 64))))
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


def turns(messages: Sequence[Message]) -> list[ChatTurn]:
    """The messages as turns, after a stand-in for the user if need be: chat templates want them to begin."""
    found = [turn(message) for message in messages]
    if messages and messages[0].role == "assistant":
        found.insert(0, ChatTurn(role="user", text=_PHRASES["unprompted"]))
    return found


def project(project: Project) -> str:
    lines = [_PHRASES["project"].format(name=prompts.inert(project.name))]
    if project.pins:
        lines.append(_PHRASES["pins"])
        lines += [prompts.quoted(_PHRASES["pin"].format(text=text)) for text in project.pins.values()]
    return "\n".join(lines)


def passage(passage: documents.DocumentPassage, keywords: Sequence[str], *, tokens: int) -> str:
    form = _PHRASES["passage_on" if passage.page else "passage"]
    text = around(passage.text.strip(), keywords, tokens)
    return str(form.format(name=prompts.inert(passage.name), page=passage.page, text=prompts.quoted(text)))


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
