"""ladder's Snakefile as a module of someone else's. test_flags.py has the flags."""

import pytest
from ways import CONFIG, PARENT, RUNS, Study

CHECKPOINT = """
checkpoint choose:
    output: touch("chosen")

rule late:
    input: lambda wildcards: checkpoints.choose.get() and "results/b/levels.csv"
"""


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path, "in a module")


def test_stale_tables_go_though_the_parent_asks_for_others(done):
    done.configure(CONFIG.replace("[3, 4]", "[3, 5]"))
    done.run("mine.csv")
    assert not done.made and not (done.results / "a").exists() and not (done.results / "report.html").exists()


def test_two_modules_keep_to_their_own_folders(study):
    second = (
        'module other:\n    snakefile: ladder.snakefile()\n    config: config\n    replace_prefix: {"%s": "out/"}\n'
    )
    (study.folder / "Snakefile").write_text(f"{PARENT}\n{second % 'results/'}\nuse rule * from other as other_*")
    study.batched = True
    study.run("mine.csv", "out/b/levels.csv")
    assert study.runs == dict.fromkeys(RUNS, 1)
    assert (study.folder / "out/b/levels.csv").read_text() == (study.folder / "mine.csv").read_text()
    (study.folder / "Snakefile").write_text(
        f"{PARENT.split('module')[0]}\n{second % 'results/a/'}\nuse rule * from other as other_*"
    )
    assert "replace_prefix must move the whole results folder" in study.run(status=2)


def test_a_checkpoint_leads_to_our_files_and_an_edit_is_kept(done):
    (done.folder / "Snakefile").write_text(PARENT + CHECKPOINT)
    (done.results / "b/levels.csv").write_text("edited")
    done.run("late")
    assert done.made == {"b/levels.csv", "b/levels.md", "b/levels.tex"}
    assert [path.read_text() for path in done.results.glob(".ladder/replaced/*/b/*")] == ["edited"]


def test_a_parent_that_needs_none_of_our_files_leaves_the_folder_alone(study):
    (study.folder / "Snakefile").write_text(PARENT + CHECKPOINT)
    study.run("chosen")
    assert not study.results.exists()
