"""Sections joined into one page, which holds every figure and table and asks the network for nothing."""

import base64
import json
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from ladder import __version__
from ladder.storage.files import write_text

_LIBRARIES = ("snakemake", "numpy", "scipy", "numba", "sympy", "xarray", "scikit-learn", "matplotlib")


def _address(content: bytes | str, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.encode() if isinstance(content, str) else content).decode()}"


def _read_section(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {"findings": ["This section could not be made; `ladder status` names its log."]}
    section = json.loads(path.read_bytes())
    for figure in section["figures"]:
        picture = path.with_name(figure["file"])
        figure |= {"name": picture.stem, "png": picture.read_bytes(), "pdf": picture.with_suffix(".pdf").read_bytes()}
    return section


def write_page(path: Path, sections: Mapping[str, Path], left_out: Sequence[str] = (), until_level: int = 0) -> None:
    """`sections` has each name's section.json. With `until_level`, the page says that it is partial."""
    versions = {"ladder": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    loader = jinja2.PackageLoader("ladder.experiment.report", "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["address"] = _address
    page = environment.get_template("report.html.j2").render(
        sections={name: _read_section(each) for name, each in sections.items()},
        left_out=left_out,
        until_level=until_level,
        versions=versions,
    )
    write_text(path, page)
