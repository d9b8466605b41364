import os
import re
import shutil
import sys

import pytest
from commands import ROOT
from pages import Reader, blocks, broken_links, clone

import ladder
from tools import reference_page

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUALS = [ROOT / "docs" / f"{topic}.md" for topic in ("data", "laws", "gaussian", "extending", "layers", "equations")]
FOLLOWED = [ROOT / "README.md", *sorted(ROOT.glob("docs/tutorial-*.md")), *MANUALS]


def name(page):
    return page.name


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_no_link_is_broken(page):
    assert broken_links(page) == []


def test_the_reference_is_current_and_has_every_public_name():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert page == reference_page.page(), "run: python tools/reference_page.py > docs/reference.md"
    assert not [name for name in ladder.__all__ if callable(getattr(ladder, name)) and f"`ladder.{name}`" not in page]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))  # a page's own modules are imported from its folder
    return Reader(clone(tmp_path / "clone"))


@pytest.mark.parametrize("page", FOLLOWED, ids=name)
def test_every_command_and_snippet_runs(page, reader, request):
    assert any(block.language in ("sh", "python") for block in blocks(page))
    if any(re.search(r"(?m)^make *(#|$)", block.code) for block in blocks(page)):  # it then has nothing left to do
        shutil.copytree(request.getfixturevalue("shipped") / "results", reader.clone / "results")
    reader.follow(page, rewrite=bool(os.environ.get("REWRITE_PAGES")))


def test_a_broken_link_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `by` key, twice\n## Same\n## Same\n```sh\n# comment\n```\n")
    good = ["other.md", "other.md#the-by-key-twice", "other.md#same-1", "#top", "https://example.org/a#b"]
    bad = ["gone.md", "other.md#comment", "other.md#same-2", "#bottom", "gone.png"]
    (tmp_path / "page.md").write_text(
        "# Top\n`[a](code)`\n\n    f[a](z)\n\n" + "\n".join(f"[`a`]({link})" for link in good + bad)
    )
    assert broken_links(tmp_path / "page.md") == bad


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nladder fitt && true\ntrue\n```",
        "```sh\nfalse | cat\n```",
        "```sh\nmake no-such-target\n```",
        "- item\n\n  ```python\n  assert False\n  ```",
        "```yaml\nexperiments: {a: {dept: 3}}\n```",
        "```bash\ntrue\n```",
        "```sh\necho 3 rows\n```\n\n<!-- output -->\n```text\n3 columns\n```",
    ],
)
def test_a_wrong_block_is_found(text, reader, tmp_path):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError):
        reader.follow(tmp_path / "page.md")
