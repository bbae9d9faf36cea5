"""Every set of questions on which recall is measured, and importing their archives."""

from pathlib import Path

from benchmarks import common, needles
from benchmarks.common import DATASETS, Case


def imported(data: Path, home: Path) -> dict[str, list[Case]]:
    """The sets by name, once their messages are in `home`."""
    for dataset in DATASETS:
        common.kenang(home, "import", common.history_file(data, dataset))
    found = {dataset: common.cases(data, dataset) for dataset in DATASETS}
    found["locomo-id"] = common.cases(data, "locomo", "id")
    for name, (history, cases) in {
        "needles": needles.own(data),
        "paraphrase": needles.paraphrases(data),
    }.items():
        common.import_lines(home, name, history)
        found[name] = cases
    return found
