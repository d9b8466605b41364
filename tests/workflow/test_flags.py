"""Each flag in docs/workflow.md."""

import logging
import os
import re
import subprocess
import tarfile

import pytest
from commands import ROOT
from forked import forked, snakemake
from inline import ask
from snakemake import cli
from snakemake.logging import LoggerManager
from ways import CONFIG, RUNS, TRAINED, WAYS, Study

from ladder import LadderError
from ladder.experiment.engine import adapter
from ladder.experiment.engine.locks import lock_results
from ladder.experiment.engine.request import REFUSED
from ladder.front.launch import Launch, plain_dry_run

TESTED = set()
UNBATCHED, BATCHED, ALONE_AND_IN_BOTH = WAYS[::2], WAYS[1::2], WAYS[::3]


def tests_of(names, ways=None):
    """Says which flags a test is for, and in which ways if not in all."""
    TESTED.update(names.split())
    return pytest.mark.parametrize("study", ways, indirect=True) if ways else lambda test: test


tests_of.__test__ = False


def test_every_flag_in_the_docs_has_a_test_and_is_snakemakes():
    section = (ROOT / "docs/workflow.md").read_text(encoding="utf-8").split("## Snakemake's flags")[1].split("\n## ")[0]
    table, refusals = section.split("### Refused")
    first_column = " ".join(re.findall(r"(?m)^\| ?(`.*?)\|", table))
    working, refused = (set(re.findall(r"--[a-z-]+", text)) for text in (first_column, refusals))
    assert working | refused == TESTED <= {name for flag in adapter.flag_actions() for name in flag.option_strings}
    assert refused - working == REFUSED.keys()


@tests_of("--until --no-hooks")
def test_until_a_rule_that_feeds_itself_and_then_the_rest(study):
    said = study.run("--until", study.rule("train"), "--no-hooks")
    assert study.runs == TRAINED and len(study.made) == 11 and "Done" in said
    assert ("3 runs in 3 batches" in said) == study.batched
    study.run("--until", "results/b/summary.nc", study.rule("evaluate"))
    assert study.runs == {"evaluation": 3, "bounds": 1} and not (study.results / "a").exists()
    study.run()
    assert study.runs == {"bounds": 2} and "report.html" in study.made
    assert "Nothing to be done" in study.run() and not study.made


@tests_of("--omit-from")
def test_omit_from(study):
    study.run("--omit-from", study.level(2), study.rule("evaluate"))
    assert study.runs == TRAINED | {"level_2": 2, "bounds": 2} and len(study.made) == 12
    study.run("--omit-from", study.rule("samples"))
    assert not study.made, "what follows a finished job is omitted too"


@tests_of("--forceall --forcerun --force")
def test_forcing(done):
    everything = done.files().keys()
    said = done.run("--forceall")
    assert done.made == everything and ("3 runs in 3 batches" in said) == done.batched
    done.run("--forcerun", done.rule("evaluate"), done.level(2))
    assert done.runs == {"level_2": 1, "evaluation": 3, "bounds": 1} and "report.html" in done.made
    done.run("--force", "results/a/levels.tex", done.level(1))
    assert done.runs == {"level_1": 1, "level_2": 1, "evaluation": 1, "bounds": 1} and "a/levels.csv" in done.made
    assert "Nothing to be done" in ask(done.folder, "run", "-n")


@pytest.mark.parametrize("study", WAYS[:2], indirect=True)
def test_forcing_keeps_within_only_and_until(done):
    everything = done.files().keys()
    done.run("--forceall", "--until", "samples")
    assert done.runs == {"data": 2} and done.files().keys() == everything
    done.run("--only", "b", "--forceall")
    assert done.runs == dict.fromkeys(RUNS, 1) and not [path for path in done.made if path.startswith("a/")]
    assert "Nothing to be done" in ask(done.folder, "run", "-n")


def test_a_target_gets_what_it_needs_and_no_more(study):
    said = study.run(study.folder / study.level(1), "mine.csv" if study.is_module else "results/b/levels.csv")
    assert study.runs == dict.fromkeys(RUNS, 1) | {"data": 2, "decomposition": 2, "level_1": 2}
    assert ("2 runs in 2 batches" in said) == study.batched and (study.folder / "mine.csv").exists() == study.is_module


@pytest.mark.parametrize("study", ALONE_AND_IN_BOTH, indirect=True)
def test_a_figure_is_a_target(done):
    done.configure(CONFIG.replace("a: {show: []", "a: {show: [risk, speed]"))
    done.run("results/a/risk.pdf")
    assert done.made == {"a/section.json", "a/risk.png", "a/risk.pdf"}
    done.run("results/a/risk.png")
    assert not done.made
    assert "speed.png is not among the figures" in done.run("results/a/speed.png", status=2)


@tests_of("--batch", ALONE_AND_IN_BOTH)
def test_batch(study):
    target, rule = "results/a/summary.nc", study.rule("summarise")
    study.run(target, "--batch", f"{rule}=1/2")
    first = study.runs
    assert first["evaluation"] + first["bounds"] == 2 and "a/summary.nc" not in study.made
    study.run(target, "--batch", f"{rule}=2/2")
    assert (first + study.runs)["bounds"] == (first + study.runs)["evaluation"] == 2 and "a/summary.nc" in study.made


@tests_of("--allowed-rules", WAYS[1:2])
def test_allowed_rules_and_no_success_on_stale_inputs(done):
    target = f"results/{done.plan.runs['a'][0].evaluation.output}"
    os.truncate(done.folder / done.level(1), 9)
    assert "Not everything finished" in done.run(target, "--allowed-rules", "evaluate", status=1)
    assert done.runs == {"evaluation": 1}


@tests_of("--prioritize", WAYS[:2])
def test_what_is_prioritized_comes_first(study):
    study.configure(CONFIG.replace("width: [3, 4]", "seed: {count: 6}"))
    urgent = study.level(2, run=5)
    forked(study.folder, "run", "--until", "train", "-P", urgent, "-c1", "-j1", "-C", f"batched={study.batched}")
    levels = [path for path in sorted(study.files(), key=study.files().get) if "level" in path]
    assert len(levels) == 14 and f"results/{levels[1]}" == urgent


@tests_of("--delete-all-output --delete-temp-output --nolock", UNBATCHED)
def test_deleting_takes_the_lock_and_removes_only_ours(done):
    (done.results / ".report.html.made").unlink()
    for name in ("report.html", "a/levels.csv", "a/notes.csv"):
        (done.results / name).write_text(f"my {name}")
    (done.folder / "mine.csv").touch()
    everything, targets = done.files(), ["everything", "mine"] if done.is_module else []
    assert "Would delete results/a/summary.md" in done.run("--delete-all-output", "-n")
    done.run("--delete-temp-output")
    with lock_results(done.results):
        assert "another run is already using" in done.run("--delete-all-output", "--nolock", status=2)
    assert done.files() == everything
    assert "results/report.html stays" in done.run(*targets, "--delete-all-output")
    assert done.files().keys() == {"report.html", "a/notes.csv"}
    assert [path.read_text() for path in done.results.glob(".ladder/replaced/*/*/*")] == ["my a/levels.csv"]
    assert (done.folder / "mine.csv").exists() != done.is_module


@tests_of("--report --report-metadata --list-untracked --archive", WAYS[:1])
def test_figures_and_the_users_inputs_are_known_to_snakemake(study):
    rows = "".join(f"{x},{x**0.5}\n" for x in range(1, 30))
    for name, text in {"meta.yaml": "Author: Ada", "roots.csv": f"x,y\n{rows}"}.items():
        (study.folder / name).write_text(text)
    study.configure("experiments: {b: {show: [risk], data: {file: roots.csv, x: x, y: y}, sweep: {depth: [1, 2]}}}")
    study.run()
    study.run("--report", "all.html", "--report-metadata", "meta.yaml")
    assert all(text in (study.folder / "all.html").read_text() for text in ("Ada", "risk.png"))
    untracked = {line for line in study.run("--list-untracked").splitlines() if (study.folder / line).is_file()}
    assert untracked == {"Snakefile", "all.html", "meta.yaml"}
    subprocess.run(["git", "init", "-q"], cwd=study.folder, check=True)
    study.run("--archive", "all.tar")
    with tarfile.open(study.folder / "all.tar") as archive:
        assert {"roots.csv", "config.yaml"} <= set(archive.getnames())
    study.run("--only", "b", "--delete-all-output")
    assert not study.files()


@tests_of("--dry-run --summary --dag --list-changes --touch", UNBATCHED)
def test_flags_that_look_see_what_is_stale_and_change_nothing(done):
    done.configure(CONFIG.replace("seed: 7", "seed: 7, delta: 0.01"))
    everything, bounds = done.files(), f"results/{done.plan.runs['b'][0].bounds.output}"
    assert re.search(rf"{done.rule('bounds')} +1\n", done.run("--dry-run", "--printshellcmds"))
    pending = re.findall(r"(?m)^(results/runs\S+).*update pending", done.run("--summary"))
    assert pending == [bounds] == re.findall(r"(?m)^results/runs.*", done.run("--list-changes", "params"))
    assert "results/" not in done.run("--list-changes", "code")
    assert done.run("--dag").count(f'label = "{done.rule("train")}') == 6
    said = done.run("--touch")
    assert "makes none of them current" in said and "up to date" not in said
    assert done.files() == everything and "0 of 1 runs done" in ask(done.folder, "status")


@tests_of("--rerun-triggers --rerun-incomplete", ALONE_AND_IN_BOTH)
def test_records_alone_decide_what_reruns(done):
    done.configure(CONFIG.replace("seed: 7", "seed: 7, delta: 0.01"))
    done.run("--rerun-triggers", "input", "code", "--ri")
    assert done.runs == {"bounds": 1} and "b/summary.nc" in done.made
    assert "Nothing to be done" in done.run("--rerun-triggers", "input", "code", "params", "mtime")


@tests_of("--set-resources --set-threads --groups --resources --default-resources", WAYS[:2])
def test_flags_on_a_runs_rules(study):
    if study.batched:
        for flag, value in (("--set-resources", "train:mem_mb=7"), ("--set-threads", "train=2")):
            assert f"{flag} names the rule train" in study.run(flag, value, status=2) and not study.made
        assert "batches" not in study.run("--only", "b", "--groups", "train=g") and study.runs["level_2"] == 1
        return
    given = ["--set-resources", "train:mem_mb=7", "--set-threads", "train=2", "--default-resources", "licence=3"]
    said = study.run(study.level(1), "--verbose", *given, "--resources", "mem_mb=900")
    assert re.search(r"rule train:.*threads: 2\n[^\n]*mem_mb=7,", said, re.S)
    assert re.search(r"rule samples:.*?resources:(?=[^\n]*licence=3)[^\n]*mem_mb=900\b", said, re.S)


FAILS_ONCE = """
from pathlib import Path
from ladder.learning.layers.step import StepFamily

class Once(StepFamily):
    def draw(self, *arguments):
        if Path("fault").exists():
            Path("fault").unlink()
            raise RuntimeError("a planted fault")
        return super().draw(*arguments)
"""


@tests_of("--keep-going --retries --show-failed-logs")
def test_a_failure_is_summarised_and_a_retry_mends_it(done):
    (done.folder / "once.py").write_text(FAILS_ONCE)
    (done.folder / "config.yaml").write_text(CONFIG.replace("seed: 7", "layer: 'once:Once', sweep: {seed: [1, 2]}"))
    (done.folder / "fault").touch()
    said = done.run(status=1)
    assert "Failed: level_1.nc" in said and "a planted fault" in said and done.runs["bounds"] == 1
    assert (done.results / "b/summary.csv").read_text().count(",failed") == 1
    (done.folder / "fault").touch()
    arguments = ["run", "--retries", 1, "--show-failed-logs", "--config", f"batched={done.batched}"]
    assert "Logfile" in forked(done.folder, *arguments) and "Nothing to be done" in ask(done.folder, "run", "-n")


@tests_of("--logger", WAYS[:1])
def test_a_logger_plugin_gets_the_job_events(study, monkeypatch):
    class Events(logging.FileHandler):
        needs_rulegraph = writes_to_stream = writes_to_file = False

        def format(self, record):
            return str(getattr(record, "event", ""))

    def with_plugin(manager, logger, settings, start=LoggerManager.__init__):
        settings.log_handler_settings = {"events": None}
        start(manager, logger, settings)

    monkeypatch.setattr(LoggerManager, "__init__", with_plugin)
    monkeypatch.setattr(LoggerManager, "_init_plugin_handler", lambda *_: Events(study.folder / "events"))
    assert "Finished jobid" not in study.run(study.level(2))
    events = (study.folder / "events").read_text().split()
    assert events.count("job_info") == events.count("job_finished") == 4


@tests_of("--directory --profile --workflow-profile --config", WAYS[:1])
def test_the_working_folder_and_a_profiles_config(study):
    (study.folder / "site").mkdir()
    (study.folder / "site/config.yaml").write_text(f"configfile: {study.folder / 'other.yaml'}")
    (study.folder / "other.yaml").write_text(f"{CONFIG}results: other")
    study.run("--dir", "there", "--until", "train", "--config", "depth=1", "experiments.b.depth=2")
    assert len(list(study.folder.glob("there/results/runs/*/level_*.nc"))) == 4 and not study.made
    for flag in ("--profile", "--workflow-profile"):
        assert "output: other/data" in study.run(flag, "site", "-n", "--until", "samples")


@pytest.mark.parametrize("study", WAYS[:1], indirect=True)
def test_config_reads_a_value_as_set_does_and_touch_knows_a_finished_folder(done):
    done.configure(CONFIG.replace("depth: 2,", "depth: 2, x_min: 0.1,"))
    said = done.run("--touch", "--config", "x_min=null")
    assert "up to date" in said and "Out of date" not in said


@tests_of("--wait-for-files", WAYS[:1])
def test_files_that_never_come_are_a_failure(study):
    assert "did not come" in study.run("--wait-for-files", "never.yaml", "--latency-wait", 0, status=1)


@tests_of(" ".join(REFUSED), UNBATCHED)
def test_refused_flags_are_named_before_anything_runs(study, monkeypatch):
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "false", "--jobs", 1]
    # No storage plug-in is installed, and the flag is refused before one would be asked for anything.
    monkeypatch.setattr("snakemake.api.SnakemakeApi._check_default_storage_provider", lambda *_, **__: None)
    monkeypatch.setattr("snakemake.storage.StorageRegistry.register_storage", lambda *_, **__: object())
    for given in (
        ["--all-temp"],
        ["--cache", study.rule("train")],
        ["--consider-ancient", f"{study.rule('summarise')}=runs"],
        ["--default-storage-provider", "s3", "--default-storage-prefix", "bucket"],
        ["--export-cwl", "all.cwl"],
        ["--immediate-submit", "--notemp", *cluster],
    ):
        assert f"{given[0]} cannot be used with ladder" in study.run(*given, status=2) and not study.files()
    # Snakemake refuses it itself, unless the executor says that it can send files along.
    plugin = cli.ExecutorPluginRegistry().get_plugin("cluster-generic")
    monkeypatch.setattr(plugin.common_settings, "can_transfer_local_files", True)
    assert "--shared-fs-usage cannot be used" in study.run("--shared-fs-usage", "none", *cluster, status=2)


@tests_of("--configfile --cores")
@pytest.mark.parametrize(
    ("line", "config", "rest"),
    [
        ("--cores 2 my.yaml", "my.yaml", "--cores=2"),
        ("-c2 --forcerun train my.yml -k", "my.yml", "--cores=2 --forcerun=train --keep-going"),
        ("-q my.yaml", "my.yaml", "--quiet"),
        ("-kR train bounds my.yaml", "my.yaml", "--keep-going --forcerun train bounds"),
        ("--report-metadata meta.yaml --report r.zip", "", "--report-metadata=meta.yaml --report=r.zip"),
        ("--report-meta=meta.yaml my.yaml", "my.yaml", "--report-metadata=meta.yaml"),
        ("--report-meta meta.yaml", "", "--report-metadata=meta.yaml"),
        ("--config start_from=a.yaml", "", "--config=start_from=a.yaml"),
        ("--config seed=1 -k -C depth=2", "", "--keep-going --config seed=1 depth=2"),
        ("-R train --configfiles my.json all", "my.json", "all --forcerun=train"),
        ("--configfile=my.yaml -R train -- all", "my.yaml", "all --forcerun=train"),
    ],
)
def test_the_config_is_told_from_a_flags_value(line, config, rest, actions):
    launch = Launch.parse(line.split(), actions)
    assert (launch.config, launch.arguments[6:]) == (config, rest.split())


@pytest.fixture(scope="module")
def actions():
    return adapter.flag_actions()


@pytest.mark.parametrize(
    "line", ["a.yaml b.yaml", "--configfile a.yaml b.yaml", "--configfile a.yaml --configfile b.yaml"]
)
def test_a_second_config_is_refused(line, actions):
    with pytest.raises(LadderError, match=r"--configfile, and not a\.yaml and b\.yaml"):
        Launch.parse(line.split(), actions)


def test_snakemake_itself_refuses_a_second_config_here(tmp_path):
    Study(tmp_path)
    two = ["--configfile", "config.yaml", "config.yaml"]
    assert "never merged" in snakemake(tmp_path, "--snakefile", ROOT / "Snakefile", *two, status=2)


def test_only_a_plain_dry_run_is_answered_without_snakemake():
    plain = {"-n": "config.yaml", "--cores 2 my.yaml -n -q": "my.yaml", "--dry-run -c2": "config.yaml"}
    assert {line: str(plain_dry_run(line.split())) for line in plain} == plain
    other = ["", "my.yaml", "-n -F", "-n all", "-n a.yaml b.yaml", "-n --report-metadata meta.yaml"]
    assert not any(plain_dry_run(line.split()) for line in other)
