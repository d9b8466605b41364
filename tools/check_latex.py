"""Compile every LaTeX table of a results folder into one PDF, and fail if one does not fit the page.

python tools/check_latex.py results build/latex
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from ladder.experiment.report.latex import escape

# No package is loaded, as the tables promise to need none.
_START = r"\documentclass{article}\begin{document}"
_FAULT = re.compile(r"^(?:! .*|Overfull \\[hv]box.*|Missing character.*)", re.MULTILINE)


def main(results: Path, folder: Path) -> int:
    if not shutil.which("pdflatex"):
        sys.exit("pdflatex was not found. On Debian it is in the package texlive-latex-base.")
    if not (tables := sorted(results.glob("*/*.tex"))):
        sys.exit(f"There are no tables in {results}: run `make` first.")
    folder.mkdir(parents=True, exist_ok=True)
    lines = [_START]
    for table in tables:
        lines += [rf"\paragraph{{{escape(table.relative_to(results).as_posix())}}}\mbox{{}}\par"]
        lines += [table.read_text(encoding="utf-8")]
    (folder / "tables.tex").write_text("\n".join([*lines, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "tables.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
    faults = _FAULT.findall((folder / "tables.log").read_text(encoding="utf-8", errors="replace"))
    for fault in faults:
        print(f"FAULT: {fault}")
    print(f"{len(tables)} tables, {len(faults)} faults. See {folder / 'tables.pdf'} and {folder / 'tables.log'}.")
    return int(bool(status or faults))


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
