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
    paths = [folder + slash + file for file in dict.fromkeys([name, *beside])]
    there = [path for path in paths if os.path.lexists(f"{results}/{path}")]
    if not there:
        return []
    ours = files_of(results, output)
    doubtful = [path for path in there if path not in ours and not records.is_signed(results, path)]
    if not doubtful:
        return []
    # A name can pass from one job to another.
    of_other_jobs = {path for record in records.in_folder(results, folder) for path in record.paths}
    return [path for path in doubtful if path not in of_other_jobs]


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
    paths = [path]
    if path.suffix == ".csv" or path.stem == "summary":
        paths += [path.with_suffix(form) for form in TABLE_FORMS]
    if path.name == "section.json":
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            for figure in json.loads((results / output).read_bytes())["figures"]:
                paths += [path.with_name(figure["file"]).with_suffix(form) for form in FIGURE_FORMS]
    return list(map(str, dict.fromkeys(paths)))


def files_of(results: Path, output: str) -> list[str]:
    """Those that are there, of the files on the output's record. If that is damaged, their names have to do."""
    record = records.read(results, output)
    if record:
        paths = record.paths
    elif has_damaged_record(results, output):
        paths = _usual_files(results, output)
    else:
        return []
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
        folders |= {node.folder, node.output.partition("/")[0]} - {node.output}
    refuse(results, clashes + sorted(folder for folder in folders if (results / folder).is_file()))


def unverified(results: Path, output: str) -> list[str]:
    """Those of its files that no checksum shows to be as we wrote them: the user may have edited them."""
    record = records.read(results, output)
    whole = record.contents.keys() - set(record.broken(results)) if record else set()
    return [path for path in files_of(results, output) if path not in whole]


def remove_output(results: Path, output: str, passed_on: Container[str] = ()) -> list[Path]:
    """Remove its files, except those that have passed to another output, and then its record.

    Returns the copies that were kept.
    """
    paths = [path for path in files_of(results, output) if path not in passed_on]
    copies = [records.keep_copy(results, path) for path in unverified(results, output) if path in paths]
    if records.read(results, output) or has_damaged_record(results, output):
        for path in (*paths, records.place(output)):
            (results / path).unlink()
    return copies
