import re
from pathlib import Path

import pytest

from docs import references

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("name", ["commands", "library", "settings", "stability"])
def test_the_references_are_those_of_the_code(name):
    page = (ROOT / f"docs/{name}.md").read_text()
    assert "<!-- generated" in page
    assert page == references.refreshed(page), "run `python -m docs.references`"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_architecture_names_every_folder_and_nothing_that_is_gone():
    named = set(re.findall(r"`((?:bot|memory)/[\w/.]+)`", (ROOT / "docs/architecture.md").read_text()))
    folders = {
        str(file.parent.relative_to(ROOT))
        for top in ("bot", "memory")
        for file in ROOT.glob(f"{top}/*/__init__.py")
    }
    assert folders - named == set()
    assert [name for name in named if not (ROOT / name).exists()] == []
