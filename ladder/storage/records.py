"""Beside each output, a hidden file says what it was made from and which files came with it.

A record is what makes a file ours to replace or remove, and what tells whether it is current and whole.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ladder.files import replacing, write_text

SUFFIX = ".made"
STATE = ".ladder"  # the results folder's own files
COPIES = f"{STATE}/replaced"
# In place of a key: any code and settings that name this output give it. The next run writes its own key here.
VOUCHED_FOR = "vouched for"
_ID = "[0-9a-f]{12}"
RUN_FILE = re.compile(rf"(data/{_ID}|runs/{_ID}/(decomposition|level_\d+|(evaluation|bounds)(-{_ID})?))\.(nc|log)")
CLASSIC_NETCDF = b"CDF\x02"
HEADER_BYTES = 400  # enough to hold a file's first attributes
_LIBRARIES = ("numpy", "scipy", "numba", "sympy", "scikit-learn")
_LARGE = 20_000_000  # bytes; a larger file is not read again if the system says that nothing has touched it


class Content(NamedTuple):
    checksum: str
    size: int
    changed: int = 0  # a large file's ctime, which no copy keeps and no command can set


@dataclass
class OutputRecord:
    output: str  # relative to the results folder, so that a user's copy of a folder is not taken for ours
    key: str  # of the code and the settings
    inputs: str  # a hash of the inputs' checksums
    files: dict[str, Content]  # by name
    versions: str = ""
    former: list[str] = field(default_factory=list)  # ours from an earlier record, and about to be removed

    @property
    def checksum(self) -> str:
        return "".join(content.checksum for content in self.files.values())

    def _path(self, name: str) -> str:
        folder, slash, _ = self.output.rpartition("/")
        return folder + slash + name

    @property
    def paths(self) -> list[str]:
        return [self._path(name) for name in (*self.files, *self.former)]

    @property
    def contents(self) -> dict[str, Content]:
        """By path."""
        return {self._path(name): content for name, content in self.files.items()}

    def broken(self, results: Path) -> list[str]:
        """Its files that are missing, or not as they were written."""
        return [path for path, content in self.contents.items() if not is_whole(f"{results}/{path}", content)]


@cache
def library_versions() -> str:
    from importlib.metadata import version  # slow to load

    return ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)


def content_of(path: str | Path) -> Content:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a survey opens very many, and Path is slow)
        size = os.fstat(file.fileno()).st_size
        hashed = hashlib.sha256(file.readall()) if size < _LARGE else hashlib.file_digest(file, "sha256")
    return Content(hashed.hexdigest()[:20], size)


def with_time(path: Path, content: Content) -> Content:
    return content._replace(changed=path.stat().st_ctime_ns) if content.size >= _LARGE else content


def is_whole(path: str, content: Content) -> bool:
    try:
        if content.changed and os.stat(path).st_ctime_ns == content.changed:  # noqa: PTH116
            return True
        return content_of(path).checksum == content.checksum
    except OSError:
        return False


def inputs_hash(records: Iterable[OutputRecord | None]) -> str:
    checksums = " ".join(record.checksum if record else "" for record in records)
    return hashlib.sha256(checksums.encode()).hexdigest()[:20]


def place(output: str) -> str:
    """Where the record of that output is."""
    folder, slash, name = output.rpartition("/")
    return f"{folder}{slash}.{name}{SUFFIX}"


def read(results: Path, output: str) -> OutputRecord | None:
    """None if there is none, or if it is damaged or was copied from elsewhere."""
    try:
        with open(f"{results}/{place(output)}", "rb", buffering=0) as file:  # noqa: PTH123
            record = OutputRecord(**json.loads(file.readall()))
        record.files = {name: Content(*content) for name, content in record.files.items()}
        beside = all("/" not in name for name in (*record.files, *record.former))
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return record if record.output == output and beside else None


def write(results: Path, record: OutputRecord) -> None:
    write_text(results / place(record.output), json.dumps(vars(record)))


def recorded_outputs(results: Path, folder: str) -> list[str]:
    """The outputs in one folder that have a record's file, readable or not. The results folder itself is ""."""
    names = sorted(path.name[1:].removesuffix(SUFFIX) for path in (results / folder).glob(f".*{SUFFIX}"))
    return [f"{folder}/{name}" if folder else name for name in names]


def in_folder(results: Path, folder: str) -> list[OutputRecord]:
    maybe_records = (read(results, output) for output in recorded_outputs(results, folder))
    return [record for record in maybe_records if record]


def is_signed(results: Path, path: str) -> bool:
    """Whether a run's file that has no record shows by its own header that we wrote it."""
    if not (RUN_FILE.fullmatch(path) and (results / path).is_file()):
        return False
    with (results / path).open("rb") as file:
        head = file.read(HEADER_BYTES)
    return head.startswith(CLASSIC_NETCDF) and b"ladder_version" in head


def keep_copy(results: Path, path: str) -> Path:
    """Of a file that the user may have edited. Returns where the copy is."""
    copy = results / COPIES / content_of(results / path).checksum[:8] / path
    with replacing(copy) as temporary:
        shutil.copyfile(results / path, temporary)
    return copy
