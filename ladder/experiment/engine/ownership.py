"""Which files in a results folder are ours. Nothing else is ever overwritten or removed."""

import contextlib
import json
import os
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath

from ladder.errors import LadderError
from ladder.experiment.config.outputs import FIGURE_FORMS, TABLE_FORMS
from ladder.experiment.engine.plan import Node
from ladder.storage import records

_MAX_NAMED = 10


def foreign(results: Path, output: str, beside: Iterable[str]) -> list[str]:
    """Which of an output and the files beside it are there already, and are not ours."""
    folder, slash, name = output.rpartition("/")
    paths = [folder + slash + each for each in dict.fromkeys([name, *beside])]
    if not (there := [path for path in paths if os.path.lexists(f"{results}/{path}")]):
        return []
    ours = files_of(results, output)
    there = [path for path in there if path not in ours and not records.is_signed(results, path)]
    if there:  # a name can pass from one job to another
        others = {path for record in records.in_folder(results, folder) for path in record.paths}
        there = [path for path in there if path not in others]
    return there


def has_damaged_record(results: Path, output: str) -> bool:
    """As against none, or a whole one that was copied here from another folder."""
    try:
        with open(f"{results}/{records.place(output)}", "rb") as file:  # noqa: PTH123 (Path is slow)
            is_copied = json.loads(file.read())["output"] != output
    except OSError:
        return False
    except (ValueError, TypeError, KeyError):
        return True
    return not is_copied and records.read(results, output) is None


def _usual_files(results: Path, output: str) -> list[str]:
    """The files that an output comes with, for when its record can no longer say."""
    path = PurePosixPath(output)
    paths = [path, *(path.with_suffix(form) for form in TABLE_FORMS if path.suffix == ".csv" or path.stem == "summary")]
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        for figure in json.loads((results / output).read_bytes())["figures"] if path.name == "section.json" else ():
            paths += [path.with_name(figure["file"]).with_suffix(form) for form in FIGURE_FORMS]
    return list(map(str, dict.fromkeys(paths)))


def files_of(results: Path, output: str) -> list[str]:
    """Those that are there, of the files on the output's record. If that is damaged, their names have to do."""
    if record := records.read(results, output):
        paths = record.paths
    else:
        paths = _usual_files(results, output) if has_damaged_record(results, output) else []
    return [path for path in paths if (results / path).is_file()]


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


def unverified(results: Path, output: str) -> list[str]:
    """Those of its files that no checksum shows to be as we wrote them: the user may have edited them."""
    record = records.read(results, output)
    contents = record.files if record else {}
    return [
        path
        for path in files_of(results, output)
        if (content := contents.get(path.rpartition("/")[2])) is None
        or not records.is_whole(f"{results}/{path}", content)
    ]


def remove_output(results: Path, output: str, passed_on: Container[str] = ()) -> list[Path]:
    """Remove its files, except those that have passed to another output, and then its record.

    Returns the copies that were kept.
    """
    paths = [path for path in files_of(results, output) if path not in passed_on]
    copies = [records.keep_copy(results, path) for path in unverified(results, output) if path in paths]
    is_ours = records.read(results, output) or has_damaged_record(results, output)
    for path in [*paths, records.place(output)] if is_ours else ():
        (results / path).unlink()
    return copies
