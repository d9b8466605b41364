"""Our figures and their captions, for `snakemake --report`."""

import json
import re
from pathlib import Path
from typing import Any

from ladder.experiment.config.outputs import FIGURE_FORMS
from ladder.experiment.engine.adapter import as_input, for_report


def _plain(caption: str) -> str:
    """Snakemake reads a caption as a Jinja template and then as reStructuredText; escaped, it is neither."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(caption.split())) + "\n"


def flagged_figures(section: Path, captions: Path) -> list[Any]:
    """The section's figures, with one form flagged for the report. Their captions go to the folder `captions`."""
    flagged = []
    for figure in json.loads(section.read_bytes())["figures"] if section.is_file() else ():
        caption = captions / f"{section.parent.name}.{figure['file']}.rst"
        caption.write_text(_plain(figure["caption"]), encoding="utf-8")
        path = section.with_name(figure["file"])
        flagged.append(for_report(path, caption, section.parent.name, {"figure": path.stem}))
        flagged += [as_input(str(path.with_suffix(form))) for form in FIGURE_FORMS if form != path.suffix]
    return flagged
