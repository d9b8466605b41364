import re
import tracemalloc

import numpy as np
import pytest
from commands import ROOT

from ladder import LadderError, memory
from ladder.experiment.config import Top, load_config, sweep
from ladder.experiment.config.run import Run
from ladder.experiment.config.settings import DataFile
from ladder.experiment.engine import batches
from ladder.experiment.engine.plan import Plan
from tools import settings_page


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *overrides):
        (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
        return load_config(tmp_path / "c.yaml", overrides)

    return load


@pytest.fixture
def runs(load):
    return lambda body, *overrides: load(f"experiments:\n  a: {body}", *overrides).experiments[0].runs


def test_ids_are_stable_across_releases(runs):
    assert [runs(body)[0].run_id for body in ("{}", "{preset: paper, samples: 10}")] == ["44136fa355b3", "f59628d73ead"]


@pytest.mark.parametrize(
    "body",
    [
        "{samples: 1e5}",
        "{samples: 100000.0}",
        "{target: tanh( x )}",
        "{x_min: 0.03125}",
        "{layer: step, width: 64}",
        "{delta: 0.1, timing: true}",
    ],
)
def test_equal_runs_share_an_id(runs, body):
    assert runs(body)[0].run_id == runs("{}")[0].run_id


def test_presets_share_their_data_and_seeds_do_not(runs):
    found = runs("{sweep: {preset: [paper, tight, auto], seed: {count: 2}}}")
    assert (len({run.run_id for run in found}), len({run.data_id for run in found})) == (6, 2)


def test_ranges_and_zips(load):
    sweep = (
        "{samples: {log: [1e1, 1e3, 3]}, noise: {linear: [0, 0.3, 4]}, shape: {zip: {alpha: [2, 3], beta: [2, 1.5]}}}"
    )
    (experiment,) = load(f"experiments: {{a: {{sweep: {sweep}}}}}").experiments
    assert [axis.labels for axis in experiment.axes] == [
        [10, 100, 1000],
        [0, 0.1, 0.2, 0.3],
        ["alpha=2, beta=2", "alpha=3, beta=1.5"],
    ]
    assert experiment.swept()[-1] == {"samples": 1000, "noise": 0.3, "alpha": 3, "beta": 1.5}
    assert len(experiment.runs) == 24 and experiment.runs[-1].scales.beta == 1.5


def test_set_reaches_defaults_and_experiments(runs):
    (run,) = runs("{seed: 1}", "samples=1e3", "experiments.a.seed=2", "defaults.noise=0.5")
    assert (run.size, run.settings.seed, run.settings.noise) == (1000, 2, 0.5)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{widht: 3}", "'widht'.*Did you mean 'width'"),
        ("{beta: 1}", "beta must be above 1"),
        ("{target: x/(x - 0.3)}", "not finite"),
        ("{target: x**3}", "derivative"),
        ("{target: exp(x)}", r"f\(0\)"),
        ("{depth: 201}", "depth must be at most 200"),
        ("{depth: 200, beta: 10}", "1e\\+?100"),
        ("{width: 4097}", "width must be at most 4096"),
        ("{samples: 2e8}", "samples must be at most"),
        ("{samples: 1.5}", "whole number"),
        ("{samples: [1, 2]}", "under sweep"),
        ("{precision: 1e-13}", "raise precision"),
        ("{temperature: corolary2}", "corollary2"),
        ("{radius: {per_level: [1, 2]}}", "2 values.*depth is 5"),
        ("{layer: stepp}", "Did you mean 'step'"),
        ("{beta: 2, x_min: 0.1}", "give one"),
        ("\n    depth:\N{NO-BREAK SPACE}3\n    seed: 1", "Line 3 has a no-break space"),
        ("\n\tdepth: 3", "Line 3 is indented with a tab"),
        ("{seed: 1, seed: 2}", "line 2: the key 'seed' is repeated"),
        ("{sweep: {seed: []}}", "'seed' is empty"),
        ("{sweep: {samples: [1e3, 1000]}}", "repeats the value 1000"),
        ("{sweep: {beta: [2, 0.5]}}", "beta must be above 1"),
        ("{sweep: {z: {zip: {alpha: [1], beta: [2, 3]}}}}", "differ in length"),
        ("{sweep: {risk_x: {zip: {alpha: [1]}}}}", "the summary has values of that name"),
        ("{sweep: {beta: {zip: {alpha: [1]}}}}", "not another setting"),
        ("{sweep: {peers: {zip: {alpha: [1]}}, z: {zip: {peers: [true]}}}}", "not another setting"),
        ("{sweep: {seed: {count: 15000}, width: [1, 2]}}", "30,000 runs"),
        ("{data: {file: none.csv, x: a, y: b}}", "no file.*none.csv"),
        ("!!python/object/apply:os.getcwd []", "constructor"),
    ],
)
def test_what_is_wrong_is_named(runs, body, cause):
    with pytest.raises(LadderError, match=cause):
        runs(body)


@pytest.mark.parametrize("name", ["../up", "/tmp/a", "..", "a/b", "<b>", "runs", "Paper", "data"])
def test_a_name_stays_inside_the_results_folder_and_clear_of_its_files(load, name):
    with pytest.raises(LadderError, match=re.escape(repr(name))):
        load(f"experiments: {{{name!r}: {{}}}}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"\n  e{i}: {{sweep: {{seed: {{count: 190}}}}}}" for i in range(300)), "380 runs here"),
        ("{a: {sweep: {seed: {count: 190}, data_seed: {count: 190}, noise: {linear: [0, 1, 190]}}}}", "36,100 runs"),
        ("{a: &a {data: {file: t.csv, x: x, y: y, by: g}, sweep: {seed: {count: 2}}}, b: *a}", "'b'.* 240 runs"),
        (f"{{a: {{sweep: {{seed: {list(range(400_000))}}}}}}}", "limit of 2 MB"),
    ],
    ids=["many experiments", "many axes", "groups", "a long file"],
)
def test_too_many_runs_are_refused_before_they_are_all_checked(load, tmp_path, monkeypatch, text, cause):
    checked, check = [], sweep.validate
    monkeypatch.setattr(sweep, "MAX_RUNS", 200)
    monkeypatch.setattr(sweep, "validate", lambda *given: checked.append(given) or check(*given))
    (tmp_path / "t.csv").write_text("x,y,g\n" + "".join(f"{x},{x},{g}\n" for x in range(1, 7) for g in range(60)))
    with pytest.raises(LadderError, match=cause):
        load(f"experiments: {text}")
    assert len(checked) <= 200


def test_samples_that_would_not_fit_in_memory_are_refused(runs, monkeypatch):
    monkeypatch.setattr(memory, "cgroup_limits", lambda: (2 * 10**9,))
    assert runs("{preset: gaussian, samples: 1e7}")
    for samples in ("10,000,000", "100,000,000"):
        with pytest.raises(LadderError, match=f"{samples} samples in 16 dimensions would need .* lower samples"):
            runs(f"{{preset: gaussian, target: random, dimension: 16, samples: {samples.replace(',', '')}}}")


def test_the_samples_take_the_memory_that_a_run_states(runs):
    (run,) = runs("{preset: gaussian, target: random, dimension: 8, samples: 2e4}")
    run.source.truth.draw(10, np.random.default_rng(0))  # loading allocates
    tracemalloc.start()
    run.source.read().training.by_scale(run.scales, run.task.ruler)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.sample_bytes / 3 < peak < run.sample_bytes


def test_batches_are_even_and_sized_to_their_runs(load, monkeypatch):
    monkeypatch.setattr("ladder.experiment.config.run.require_memory", lambda *_: None)  # whatever this computer has

    def resources(body, count, attempt=1):
        plan = Plan(load(f"experiments: {{a: {body}}}"))
        manifests = [
            [str(marker.with_suffix(".json"))] for marker in batches.pack(plan, plan.nodes.values(), count).markers
        ]
        return [(batches.megabytes(None, each, 1, attempt), batches.minutes(None, each, attempt)) for each in manifests]

    small, large = (resources(f"{{samples: {n}, sweep: {{seed: {{count: 6}}}}}}", 3) for n in (1e3, 1e8))
    assert len(small) == 3 and len(set(large)) == 1
    assert resources("{samples: 1e3, sweep: {seed: {count: 6}}}", 3, attempt=2)[0] == (2 * small[0][0], 2 * small[0][1])
    assert large[0][0] > 1600 + small[0][0] and large[0][1] > small[0][1]


def test_a_run_survives_the_trip_to_a_batch(runs):
    (run,) = runs("{x_min: 0.1, depth: 2, radius: {per_level: [1, 2]}, temperature: corrected}")
    assert Run.from_json(run.to_json()) == run


def test_the_shipped_configs_load():
    assert all(load_config(ROOT / name).experiments for name in ("config.yaml", *ROOT.glob("examples/*.yaml")))


def test_the_docs_list_every_key():
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == settings_page.page()
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    assert not [key for model in (Top, DataFile) for key in model.model_fields if f"`{key}`" not in page]
