"""Sections joined into one page, which holds every figure and table and asks the network for nothing."""

import base64
import json
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from ladder import __version__
from ladder.experiment.sheet import Page
from ladder.files import write_text

_LIBRARIES = ("snakemake", "numpy", "scipy", "numba", "sympy", "xarray", "scikit-learn", "matplotlib")
_LONGEST_ERROR = 1000  # characters
_FRAME = re.compile(r'^  File ".*\n(?:    .*\n)*', re.M)
_OUR_ERROR = "ladder.errors.LadderError: "  # its message is written for the user, and needs no name before it


def _address(content: bytes | str, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.encode() if isinstance(content, str) else content).decode()}"


def error_in(log: Path) -> str:
    """A failed job's log ends with it: all that follows the last frame of a traceback, or else the last line."""
    said = log.read_text(encoding="utf-8", errors="replace").strip() if log.is_file() else ""
    *frames, error = _FRAME.split(said)
    error = " ".join(error.split()) if frames else said.rpartition("\n")[2]
    return error.removeprefix(_OUR_ERROR)[:_LONGEST_ERROR] or "its log is empty"


def _read_section(path: Path, log: Path | None, command: str) -> dict[str, Any]:
    if not path.is_file():
        failures = [{"error": error_in(log), "log": str(log)}] if log else []
        return {"findings": ["This section could not be made."], "failures": failures, "command": command}
    section = json.loads(path.read_bytes())
    for figure in section["figures"]:
        picture = path.with_name(figure["file"])
        figure |= {"name": picture.stem, "png": picture.read_bytes(), "pdf": picture.with_suffix(".pdf").read_bytes()}
    return section


def write_page(path: Path, page: Page, until_level: int = 0) -> None:
    """With `until_level`, the page says that it is partial."""
    versions = {"ladder": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    loader = jinja2.PackageLoader("ladder.experiment.report", "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["address"] = _address
    text = environment.get_template("report.html.j2").render(
        sections={name: _read_section(file, page.logs.get(name), page.command) for name, file in page.sections.items()},
        left_out=page.left_out,
        until_level=until_level,
        versions=versions,
    )
    write_text(path, text)
