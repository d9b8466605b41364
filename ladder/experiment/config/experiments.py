"""A config file, read into experiments and their runs. Everything wrong with it is found here."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ladder.errors import LadderError
from ladder.experiment.config.expansion import Expansion
from ladder.experiment.config.run import Run
from ladder.experiment.config.settings import KEYS, PARAMETER, Declared, Role, Settings, overlay, setting
from ladder.experiment.config.sweep import Axis, count_points, parse_sweep, require_few_runs
from ladder.experiment.config.unreached import unreached_notes
from ladder.experiment.config.values import OwnLabels, Strict, check_keys, validate, within
from ladder.experiment.config.yaml_text import parse_yaml

RESERVED = ("data", "paper", "runs", "report.html", "readme.md")
_MAX_BYTES = 2_000_000  # YAML is slow to read
_PLACEHOLDER = r"[{}]|<[a-z][a-z0-9_]*>"


class Top(Strict):
    results: str = "results"
    reproduce_paper: bool = False
    defaults: dict[Any, Any] = {}  # noqa: RUF012
    experiments: dict[Any, Any] = {"main": None}  # noqa: RUF012


class Presentation(Declared):
    """An experiment's keys that are not settings of its runs."""

    sweep: dict[Any, Any] = setting(Role.DISPLAY, {}, "the axes along which its runs differ")
    description: str = setting(Role.DISPLAY, "", "a sentence for the report")
    show: list[Literal["risk", "top", "run", "scales", "bounds", "speed", "users"]] = setting(
        Role.DISPLAY,
        ["risk", "run"],
        "the figures: `risk` along the sweep; `top`, the same on the largest scale; `run`, the first run's fit, "
        "levels and stages; `bounds`; `scales`, error against |x|; and with `timing: true`, `speed` and `users`",
    )
    labels: OwnLabels = setting(
        Role.DISPLAY, {}, "its own words for the figures' axes and lines, such as `{risk: mean error, samples: n}`"
    )


@dataclass(frozen=True)
class Experiment:
    name: str
    description: str
    show: tuple[str, ...]
    axes: tuple[Axis, ...]
    runs: tuple[Run, ...]  # the last axis varies fastest
    labels: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict, hash=False)
    notes: tuple[str, ...] = ()  # of what its file holds and its runs leave out
    show_is_given: bool = False

    @property
    def swept_keys(self) -> list[str]:
        return [key for axis in self.axes for key in axis.columns]

    @cached_property
    def shared_settings(self) -> dict[str, Any]:
        """The settings that were given and that all the runs have in common."""
        first = self.runs[0].settings
        varied = {
            key
            for key in first.model_fields_set
            for run in self.runs
            if getattr(run.settings, key) != getattr(first, key)
        }
        stored = first.model_dump(mode="json", include=first.model_fields_set - varied, exclude_none=True)
        return {key: stored[key] for key in KEYS if key in stored}

    def swept(self) -> list[dict[str, Any]]:
        """Each run's values of the swept keys."""
        rows = [[axis.at(i) for i in range(len(axis.points))] for axis in self.axes]
        return [{key: value for part in parts for key, value in part.items()} for parts in itertools.product(*rows)]


@dataclass(frozen=True)
class Config:
    results: Path
    reproduce_paper: bool
    experiments: tuple[Experiment, ...]
    notes: tuple[str, ...] = ()  # for the user, though the config stands

    def input_files(self) -> set[Path]:
        """The tables and models that it reads, apart from levels that it makes itself."""
        runs = [run for experiment in self.experiments for run in experiment.runs]
        tables = {run.settings.data.file for run in runs if run.settings.data}
        models = {run.start.file for run in runs if run.start and run.start.content}
        return {Path(file).expanduser() for file in tables | models}


def _mapping(value: Any, what: str) -> dict[Any, Any]:
    if not isinstance(value, Mapping | None):
        raise LadderError(f"{what} must be a mapping of keys to values")
    return dict(value or {})


def _assign(tree: Any, path: list[str], value: Any, parent: str = "") -> dict[Any, Any]:
    """A key that is there already may itself hold dots, as an experiment named v1.2 does."""
    below = _mapping(tree, f"what holds {path[0]!r}")
    parts = next((count for count in range(len(path), 1, -1) if ".".join(path[:count]) in below), 1)
    key, rest = ".".join(path[:parts]), path[parts:]
    if parent == "sweep" and key == "parameters" and len(rest) == 1:
        key, rest = ".".join(path), []
    assigned = {key: _assign(below.get(key), rest, value, key) if rest else value}
    return below | assigned if key.startswith(PARAMETER) else overlay(below, assigned)


def _apply(raw: dict[Any, Any], override: str) -> dict[Any, Any]:
    key, equals, value = override.partition("=")
    if not equals:
        raise LadderError("write it as KEY=VALUE")
    path = key.strip().split(".")
    check_keys({path[0]: None}, (*Top.model_fields, *KEYS))
    return _assign(raw, ["defaults", *path] if path[0] in KEYS else path, parse_yaml(value, "the value"))


def _check_name(name: Any, taken: set[str]) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[^./\\{}\s][^/\\{}]{0,59}", name) or not name.isprintable():
        raise LadderError(
            "a name becomes a folder inside the results folder, so it must have 1 to 60 characters, none of "
            "/ \\ { }, and no leading dot or space"
        )
    special = re.search(_PLACEHOLDER, name)
    if special:
        raise LadderError(f"Snakemake would read the {special[0]} in that name as a placeholder: choose another")
    if name.lower() in RESERVED:
        raise LadderError("that name is taken by the results folder's own files: choose another")
    if name.casefold() in taken:
        raise LadderError("another experiment has that name in another letter case")
    taken.add(name.casefold())


def _outline(body: Any, earlier_runs: int) -> tuple[Presentation, dict[str, Any], tuple[Axis, ...]]:
    given = _mapping(body, "an experiment")
    check_keys(given, (*KEYS, *Presentation.model_fields))
    shown = validate(Presentation, {key: value for key, value in given.items() if key not in KEYS})
    settings = {key: value for key, value in given.items() if key in KEYS}
    axes = parse_sweep(shown.sweep, earlier_runs)
    for axis in axes:
        both = settings.keys() & axis.columns.keys()
        if both:
            raise LadderError(f"the key {min(both)!r} is both set and swept")
    return shown, settings, axes


def _check_labels(labels: Mapping[str, str | tuple[str, ...]], axes: Sequence[Axis]) -> None:
    sizes = {axis.name: len(axis.points) for axis in axes}
    for key, names in labels.items():
        if isinstance(names, tuple) and key not in sizes:
            raise LadderError(f"labels gives a list for {key!r}, which is not an axis of the sweep")
        if isinstance(names, tuple) and not len(names) == len(set(names)) == sizes[key]:
            raise LadderError(f"labels must give {sizes[key]} different names for {key!r}, one for each of its values")


def load_config(path: Path, overrides: Sequence[str] = (), check: bool = True) -> Config:
    """`overrides` are ``KEY=VALUE``: a setting, which goes under `defaults`, or a dotted path."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise LadderError(f"{path} cannot be read ({error.strerror}); `ladder init` writes a config") from None
    if len(content) > _MAX_BYTES:
        raise LadderError(f"{path} is past a config's limit of {_MAX_BYTES / 1e6:g} MB: write long lists as ranges")
    raw = _mapping(parse_yaml(content, str(path)), str(path))
    for override in overrides:
        with within(f"--set {override}"):
            raw = _apply(raw, override)
    config = config_from(raw, str(path), check)
    experiments = {experiment.name: (experiment.axes, experiment.runs) for experiment in config.experiments}
    unreached = unreached_notes(overrides, validate(Settings, validate(Top, raw).defaults), experiments)
    return replace(config, notes=(*config.notes, *unreached))


def results_folder(raw: dict[Any, Any], source: str) -> Path:
    """Quick, as it reads no experiment."""
    with within(source):
        misplaced = raw.keys() & set(KEYS)
        if misplaced:
            raise LadderError(f"{min(misplaced)!r} is a setting: put it under defaults or in an experiment")
        given = validate(Top, raw).results
        results = Path(os.path.normpath(Path(given).expanduser()))
        if re.search(_PLACEHOLDER, str(results)) or any(path.is_file() for path in (results, *results.parents)):
            raise LadderError(f"results must name a folder, without braces or a <word>, not {given!r}")
    return results


def config_from(raw: dict[Any, Any], source: str, check: bool = True) -> Config:
    results = results_folder(raw, source)
    with within(source):
        top = validate(Top, raw)
        with within("defaults"):
            validate(Settings, top.defaults)
        outlines, experiments, taken = {}, [], set[str]()
        expansion = Expansion(top.defaults, results, check)
        total = 0
        for name, body in top.experiments.items():
            with within(f"experiment {name!r}"):
                _check_name(name, taken)
                outlines[name] = shown, settings, axes = _outline(body, total)
                total += count_points(axes)
                require_few_runs(total)
        for name, (shown, settings, axes) in outlines.items():
            with within(f"experiment {name!r}"):
                axes, runs = expansion.add(name, settings, axes)
                _check_labels(shown.labels, axes)
            notes, given = tuple(expansion.notes[name]), "show" in shown.model_fields_set
            experiments.append(
                Experiment(name, shown.description, tuple(shown.show), axes, runs, shown.labels, notes, given)
            )
    every_note = dict.fromkeys(note for experiment in experiments for note in experiment.notes)
    return Config(results, top.reproduce_paper, tuple(experiments), tuple(every_note))
