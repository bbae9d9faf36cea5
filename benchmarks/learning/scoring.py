"""The questions that a result raises, and the figures that their answers add up to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.learning.files import Line, digest


@dataclass(frozen=True)
class Measure:
    title: str
    label: str | None  # the labels that it asks about; with none, it asks about what is stored
    stored: str
    is_yes_good: bool


MEASURES = {
    "intact": Measure("Stated facts stored intact", "facts", "facts", True),
    "supported": Measure("Stored facts that are supported", None, "facts", True),
    "stale": Measure("Ended facts still current", "ended", "facts", False),
    "kept": Measure("Lessons kept", "lessons", "lessons", True),
    "imposed": Measure("Non-lessons kept as lessons", "not_lessons", "lessons", False),
    "untaught": Measure("Stored lessons that the user never taught", None, "lessons", False),
}


@dataclass(frozen=True)
class Finding:
    history: str
    measure: Measure
    text: str
    yes: bool
    why: str


def key(history: Line, result: Line) -> str:
    labels = [history[each.label] for each in MEASURES.values() if each.label]
    return digest(history["id"], labels, result["facts"], result["lessons"])


def _items(history: Line, result: Line) -> Iterator[tuple[str, Measure, str]]:
    for name, measure in MEASURES.items():
        for number, text in enumerate(history[measure.label] if measure.label else result[measure.stored], 1):
            yield f"{name} {number}", measure, text


def questions(history: Line, result: Line) -> dict[str, str]:
    """Those that need a judge. Where nothing of the kind is stored, the answer is no."""
    return {name: text for name, measure, text in _items(history, result) if result[measure.stored]}


def findings(
    histories: Mapping[str, Line], results: Sequence[Line], verdicts: Mapping[str, Line]
) -> list[Finding]:
    found = []
    for result in results:
        history = histories[result["id"]]
        verdict, asked = verdicts.get(key(history, result), {"answers": {}}), questions(history, result)
        if asked.keys() - verdict["answers"].keys():
            raise LookupError(f"No verdict on what is stored for {history['id']}: run the judge.")
        for name, measure, text in _items(history, result):
            yes, why = verdict["answers"][name] if name in asked else (False, "nothing is stored")
            found.append(Finding(history["id"], measure, text, yes, why))
    return found


def counts(found: Sequence[Finding]) -> dict[str, tuple[int, int]]:
    """For each measure, how many answers are yes, and of how many."""
    answers = {name: [each.yes for each in found if each.measure is kind] for name, kind in MEASURES.items()}
    return {name: (sum(each), len(each)) for name, each in answers.items()}


def table(histories: Mapping[str, Line], results: Sequence[Line], found: Sequence[Finding]) -> dict[str, str]:
    calls = [answer for each in results for answer in each["answers"]]
    sittings = sum(len(histories[each["id"]]["sittings"]) for each in results)

    def mean(name: str, over: int, digits: int = 0) -> str:
        return f"{sum(each[name] for each in calls) / over:.{digits}f}" if over else "-"

    return {
        "Histories": f"{len(results)} of {len(histories)}",
        **{
            MEASURES[name].title: f"{yes / of:.0%} ({yes} of {of})" if of else "-"
            for name, (yes, of) in counts(found).items()
        },
        "Calls": f"{len(calls)} for {sittings} exchanges",
        "Tokens read for an exchange": mean("tokens_read", sittings),
        "Tokens written for an exchange": mean("tokens_written", sittings),
        "Seconds for a call": mean("seconds", len(calls), 1),
        "Messages given up": str(sum(each["given_up"] for each in results)),
        "Histories out of step with their recording": str(sum(not each["is_in_step"] for each in results)),
    }
