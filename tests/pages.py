"""Markdown pages: their links, and their code blocks run in order as a reader would run them.

| block | what is done with it |
|---|---|
| `sh` | run by bash, and every command must succeed; `cd` lasts to the end of the page |
| `python` | run with the variables of the page's earlier blocks |
| any whose first line is `# NAME.EXT` | saved as that file |
| any other `yaml` | loaded as a config, by a dry run |
| `text` after `<!-- output -->` | must be what the block before it printed, apart from the numbers |
| `text`, `toml`, `bibtex` | nothing |

A line that is only a `ladder` command runs in this process or a fork of it.

`<!-- in an empty folder -->` before a block leaves the clone. With REWRITE_PAGES=1, the outputs in a page and the
pictures that its blocks make are replaced by today's.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from unittest import mock
from urllib.parse import unquote, urlsplit

from commands import ROOT
from forked import forked
from inline import ask

from ladder import LadderWarning
from ladder.front.launch import plain_dry_run

_BLOCK = re.compile(
    r"^(?: *<!-- (?P<remark>[^\n]*) -->\n+)?(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.M | re.S,
)
_INDENTED_CODE = re.compile(r"\n(\n {4}.*)+")
_LINK = re.compile(r"\]\(<?([^)\s>]+)[^)]*\)|(?:src|href)=\"([^\"]+)\"|^\[[^\]]+\]: +(\S+)", re.M)
_FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")
_NUMBER = re.compile(r"-?(\d[\d,]*(\.\d*)?(e[-+]?\d+)?|\binf\b)")
_PLAIN_LADDER = re.compile(r"""ladder(?: +(?:[\w.,:=/@%+-]|'[^']*'|"[^"$`\\]*")+)*(?: +#.*)? *""")
_WHOLE_COMMAND = re.compile(r"(ladder|source|make|head|cat|cp|cd|pip)\b(?!.*<<)")
_ONLY_SHOWN = ("text", "toml", "bibtex")

# `make` runs the real Makefile. These targets would run the tests themselves or take many minutes, so they only plan.
_MAKE = """case "$*" in
  "" | all | install | ARGS=*) exec {make} "$@" ;;
  test) exec {make} test ARGS="--collect-only --quiet tests/test_docs.py" ;;
  study) exec {make} study ARGS=--dry-run ;;
  *) exec {make} --dry-run "$@" ;;
esac"""


def _prose(page):
    return _INDENTED_CODE.sub("\n", _BLOCK.sub("", page.read_text(encoding="utf-8")))


def links(page):
    text = re.sub(r"`[^`\n]*`", "", _prose(page))
    return ["".join(groups) for groups in _LINK.findall(text)]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = re.findall(r"<a (?:id|name)=\"([^\"]+)\"", _prose(page))
    seen = []
    for heading in re.findall(r"^#+ +(.*)", _prose(page), re.M):
        name = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", heading).strip().lower()).replace(" ", "-")
        found.append(f"{name}-{seen.count(name)}" if name in seen else name)
        seen.append(name)
    return found


def broken_links(page):
    """Addresses on the web are not fetched."""
    broken = []
    for link in links(page):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        lost = parts.fragment and target.suffix == ".md" and target.exists()
        if not target.exists() or (lost and unquote(parts.fragment) not in anchors(target)):
            broken.append(link)
    return broken


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    remark: str
    line: int
    span: tuple[int, int]  # of the code, in the page's text


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for found in _BLOCK.finditer(text):
        code = re.sub(f"(?m)^{found['indent']}", "", found["code"])
        line = text.count("\n", 0, found.start("code"))
        yield Block(found["language"], code, found["remark"] or "", line, found.span("code"))


def _program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def clone(folder):
    """The repository as it is after `make install`, with this interpreter in place of a new environment."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "results", "dist", "ladder")
    shutil.copytree(ROOT, folder, ignore=ignored)
    (folder / "ladder").symlink_to(ROOT / "ladder")  # with what Numba has compiled
    programs, python = folder / ".venv/bin", shlex.quote(sys.executable)
    programs.mkdir(parents=True)
    _program(programs / "python", f'exec {python} "$@"')
    _program(programs / "ladder", f'exec {python} -P -m ladder "$@"')
    _program(programs / "pip", f'exec {python} -m pip "$@" --dry-run --no-deps --no-index --no-build-isolation')
    _program(programs / "make", _MAKE.format(make=shlex.quote(shutil.which("make"))))
    (programs / "activate").touch()
    for stamp in ("installed", "installed-dev"):
        (folder / ".venv" / stamp).touch()
    return folder


def _words(printed):
    return _NUMBER.sub(" 0 ", printed).split()


class Reader:
    """Follows one page, starting in `folder`, which `clone` made."""

    def __init__(self, folder):
        self.folder = self.clone = folder
        self.variables = {"__name__": "__page__"}
        self.printed = ""

    def shell(self, script):
        """A plain `ladder` command is spared the seconds that loading its libraries takes."""
        lines = script.replace("\\\n", " ").strip().splitlines()
        if not all(map(_WHOLE_COMMAND.match, lines)):
            return self._bash(script)
        return "".join(self._ladder(line) if _PLAIN_LADDER.fullmatch(line) else self._bash(line) for line in lines)

    def _ladder(self, line):
        arguments = shlex.split(line, comments=True)[1:]
        with (
            mock.patch("ladder.learning.plugins._trusted", set()),
            contextlib.chdir(self.folder),
        ):  # as in a new process
            if arguments[:1] == ["run"] and plain_dry_run(arguments[1:]) is None:
                return forked(self.folder, *arguments)
            with warnings.catch_warnings(action="ignore", category=LadderWarning):
                return ask(self.folder, *arguments, with_errors=False)

    def _bash(self, script):
        # A make that is running these tests must not hand on its own arguments.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "ARGS", "PYTEST"))}
        environment = inherited | {"PATH": f"{self.clone / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}
        ended_in = self.clone / ".venv/folder"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-ec", f"{_each_must_succeed(script)}\npwd > {shlex.quote(str(ended_in))}"],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        self.folder = Path(ended_in.read_text().strip())
        return done.stdout

    def python(self, block, page):
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * block.line + block.code, page, "exec"), self.variables)
        return printed.getvalue()

    def do(self, block, page):
        if block.remark == "in an empty folder":
            self.folder = Path(tempfile.mkdtemp(dir=self.clone.parent))
        if named := _FILE_NAME.match(block.code):
            (self.folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / named[1]).write_text(block.code, encoding="utf-8")
        elif block.language == "sh":
            self.printed = self.shell(block.code)
        elif block.language == "python":
            self.printed = self.python(block, page)
        elif block.language == "yaml":
            (self.folder / "shown.yaml").write_text(block.code, encoding="utf-8")
            self.shell("ladder run shown.yaml --dry-run")
        else:
            assert block.language in _ONLY_SHOWN, f"{page}:{block.line}: say what this block is, such as sh or text"

    def follow(self, page, rewrite=False):
        outputs = {}
        for block in blocks(page):
            if block.remark == "output":
                outputs[block] = self.printed
            else:
                self.do(block, page)
        if rewrite:
            self._rewrite(page, outputs)
            return
        for block, printed in outputs.items():
            assert _words(block.code) == _words(printed), f"{page}:{block.line}: the output is now\n{printed}"

    def _rewrite(self, page, outputs):
        text = page.read_text(encoding="utf-8")
        for block, printed in reversed(outputs.items()):
            text = text[: block.span[0]] + printed + text[block.span[1] :]
        page.write_text(text, encoding="utf-8")
        for link in links(page):
            if link.endswith(".png") and (self.folder / link).exists() and "/" not in link:
                shutil.copyfile(self.folder / link, page.parent / link)


def _each_must_succeed(script):
    """Bash's -e passes over a failure on the left of `&&`."""
    return script.replace(" && ", " ; ")
