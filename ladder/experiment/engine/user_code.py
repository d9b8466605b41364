"""Which files a plug-in's imports reach, wherever they lie. Installed libraries are not the user's code."""

import sysconfig
from collections.abc import Sequence
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD = Path(sysconfig.get_path("stdlib"))


@cache
def _installed_in(root: Path) -> dict[str, Path]:
    """By each top-level file or folder there, the list of files of the distribution that installed it."""
    listings = sorted(root.glob("*.dist-info/RECORD"))
    lines = ((line, listing) for listing in listings for line in listing.read_text(encoding="utf-8").splitlines())
    return {line.partition(",")[0].partition("/")[0]: listing for line, listing in lines}


def _library(top: Path) -> Path | None:
    """What stands for the library that a top-level module or package belongs to, if it belongs to one."""
    root = top.parent
    is_shared = root.name in _INSTALLED or root in (_STANDARD, _STANDARD / "lib-dynload")
    return _installed_in(root).get(top.name) or (top if is_shared else None)


def _tops(name: str) -> list[Path]:
    """A top-level module's file, or a package's folders: one without __init__.py can have several."""
    try:
        spec = find_spec(name)
    except ValueError:  # it was made in memory, as __main__ is
        return []
    if spec is None:
        return []
    return list(map(Path, spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])))


def _files(places: Sequence[Path], parts: Sequence[str]) -> list[Path]:
    """What importing `parts` from these packages runs: each __init__.py on the way, and the module at its end."""
    files = [path for place in places for path in (place, place / "__init__.py") if path.is_file()]
    if not parts:
        return files
    below = [place / f"{parts[0]}{suffix}" for place in places for suffix in ("", *all_suffixes())]
    return files + _files([path for path in below if path.is_dir() or (path.suffix and path.is_file())], parts[1:])


class UserCode:
    def __init__(self, module: str) -> None:
        """`module` is the plug-in's, which counts even if it is installed, as does all of its distribution."""
        self._module, self._tops = module, _tops(module.partition(".")[0])
        self._libraries = {None, *map(_library, self._tops)}

    def files(self) -> list[Path]:
        """Its own, and all of its package, which may load them by name."""
        packages = [top for top in self._tops if (top / "__init__.py").is_file()]
        return [*self.imported(self._module, Path()), *(path for top in packages for path in sorted(top.rglob("*.py")))]

    def imported(self, name: str, importer: Path) -> list[Path]:
        """The user's files that `importer` runs by importing that dotted name."""
        parts = [part for part in name.split(".") if part]
        dots = len(name) - len(name.lstrip("."))
        if dots:
            return _files(importer.parents[dots - 1 : dots], parts)
        return _files([top for top in _tops(parts[0]) if _library(top) in self._libraries], parts[1:])
