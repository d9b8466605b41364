"""Which files in a results folder are ours. Nothing else is ever overwritten or removed."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ladder.compat.format_1_folders import format_1_in
from ladder.errors import LadderError
from ladder.experiment.config.outputs import FIGURE_FORMS, TABLE_FORMS
from ladder.experiment.engine import records
from ladder.experiment.engine.plan import STATE, Node

_ID = "[0-9a-f]{12}"
RUN_FILE = re.compile(rf"(data/{_ID}|runs/{_ID}/(decomposition|level_\d+|(evaluation|bounds)(-{_ID})?))\.(nc|log)")
_CLASSIC = b"CDF\x02"
_HEADER_BYTES = 400  # enough to hold a file's first attributes
_MAX_NAMED = 10


def is_signed(results: Path, path: str) -> bool:
    """Whether a run's file that has no record shows by its own header that we wrote it."""
    if not (RUN_FILE.fullmatch(path) and (results / path).is_file()):
        return False
    with (results / path).open("rb") as file:
        head = file.read(_HEADER_BYTES)
    cut_short = len(head) < _HEADER_BYTES and _CLASSIC.startswith(head[:4]) and format_1_in(results).exist()
    return cut_short or (head.startswith(_CLASSIC) and b"ladder_version" in head)


def foreign(results: Path, output: str, beside: Iterable[str]) -> list[str]:
    """Which of an output and the files beside it are there already, and are not ours."""
    folder, slash, name = output.rpartition("/")
    paths = [folder + slash + each for each in dict.fromkeys([name, *beside])]
    if not (there := [path for path in paths if os.path.lexists(f"{results}/{path}")]):
        return []
    own = records.read(results, output)
    ours = own.paths if own else usual_files(results, output) if is_cut_short(results, output) else []
    there = [path for path in there if path not in ours and not is_signed(results, path)]
    if there:  # a name can pass from one job to another
        others = {path for record in records.in_folder(results, folder) for path in record.paths}
        others.update(format_1_in(results).reporting_files(folder))
        there = [path for path in there if path not in others]
    return there


def is_cut_short(results: Path, output: str) -> bool:
    """Whether the output's record is damaged, as against absent, or whole but copied here from another folder."""
    path = results / records.place(output)
    return path.is_file() and not path.read_bytes().endswith(b"]}")


def usual_files(results: Path, output: str) -> list[str]:
    """The files that an output comes with, for when its record can no longer say."""
    path = PurePosixPath(output)
    paths = [path, *(path.with_suffix(form) for form in TABLE_FORMS if path.suffix == ".csv" or path.stem == "summary")]
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        for figure in json.loads((results / output).read_bytes())["figures"] if path.name == "section.json" else ():
            paths += [path.with_name(figure["file"]).with_suffix(form) for form in FIGURE_FORMS]
    return list(map(str, dict.fromkeys(paths)))


def refuse(results: Path, clashes: list[str]) -> None:
    if clashes:
        named = ", ".join(str(results / path) for path in clashes[:_MAX_NAMED])
        more = f" and {len(clashes) - _MAX_NAMED} more" if len(clashes) > _MAX_NAMED else ""
        raise LadderError(
            f"this run would overwrite {named}{more}, which ladder has no record of writing. Move what is in the way, "
            "rename the experiment, or set another results folder"
        )


def refuse_clashes(results: Path, nodes: Iterable[Node]) -> None:
    clashes, folders = [], set()
    for node in nodes:
        clashes += foreign(results, node.output, node.beside)
        folders |= {node.output.rpartition("/")[0], node.output.partition("/")[0]} - {node.output}
    refuse(results, clashes + sorted(folder for folder in folders if (results / folder).is_file()))


def altered(results: Path, record: records.OutputRecord) -> list[str]:
    """The record's tables, figures or page that differ from what was written: the user may have edited them."""
    folder = Path(record.output).parent
    paths = {str(folder / name): content for name, content in record.files.items() if not name.endswith(".nc")}
    return [
        p for p, content in paths.items() if (results / p).is_file() and not records.is_whole(f"{results}/{p}", content)
    ]


def keep_copy(results: Path, path: str) -> Path:
    copy = results / STATE / "replaced" / records.content_of(results / path).checksum[:8] / path
    copy.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copyfile(results / path, copy))


def remove_output(results: Path, output: str, spare: Iterable[str] = ()) -> None:
    """Remove the files on the output's record, except those in `spare`, and then the record."""
    if record := records.read(results, output):
        for path in set(altered(results, record)) - set(spare):
            keep_copy(results, path)
        for path in set(record.paths) - set(spare):
            (results / path).unlink(missing_ok=True)
    elif is_cut_short(results, output):
        for path in set(usual_files(results, output)) - set(spare):
            (results / path).unlink(missing_ok=True)
    else:
        return
    (results / records.place(output)).unlink()
