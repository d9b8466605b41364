import pandas as pd

from ladder.experiment.report.export import as_text, write_table
from ladder.experiment.report.latex import tabulars


def test_users_text_stays_text(tmp_path):
    table = pd.DataFrame({"my_name": ["=1+1", "x**2|<b>", r"\input{a} 5% & β"], "risk": [-1.5, float("nan"), 1e-5]})
    write_table(table, tmp_path / "t", tabulars(as_text(table)))
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
    assert (tmp_path / "t.md").read_text().splitlines()[3] == r"| x\*\*2\|\<b\> |  |"
    latex = (tmp_path / "t.tex").read_text()
    assert r"my\_name & risk \tabularnewline" in latex
    assert r"\textbackslash{}input\{a\} 5\% \& ${\beta}$ & 1e-05 \tabularnewline" in latex
