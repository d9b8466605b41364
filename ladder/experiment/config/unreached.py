"""`--set KEY=VALUE` sets a default, which an experiment's own value wins over. The user has to hear of that."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ladder.experiment.config.run import Run
from ladder.experiment.config.settings import GENERATOR_KEYS, KEYS, Settings
from ladder.experiment.config.sweep import Axis


def _at(settings: Settings, path: Sequence[str]) -> Any:
    value: Any = settings
    for part in path:
        value = value.get(part) if isinstance(value, Mapping) else getattr(value, part, None)
    return value


def _has(given: Any, wanted: Any) -> bool:
    """An experiment may have parameters besides those that were set."""
    return wanted.items() <= given.items() if isinstance(given, dict) and isinstance(wanted, dict) else given == wanted


def _remedy(name: str, key: str, value: str, axes: Sequence[Axis], run: Run) -> str:
    if run.rows and key in GENERATOR_KEYS:
        return f"{name} reads its samples from a file"
    axis = next((axis for axis in axes if key in axis.columns), None)
    if axis is None:
        return f"{name} keeps its own: add --set {shlex.quote(f'experiments.{name}.{key}={value}')}"
    if axis.name != key:
        return f"{name} sweeps it along {axis.name}: edit that axis"
    return f"{name} sweeps it: add --set {shlex.quote(f'experiments.{name}.sweep.{key}=[{value}]')}"


def unreached_notes(
    overrides: Sequence[str], defaults: Settings, experiments: Mapping[str, tuple[Sequence[Axis], Sequence[Run]]]
) -> Iterator[str]:
    """`defaults` has the overrides in it. An experiment for which they set the key too was meant to differ."""
    pairs = (override.partition("=") for override in overrides)
    values = {key.strip().removeprefix("defaults."): value for key, _, value in pairs}
    for key, value in values.items():
        path = key.split(".")
        if path[0] not in KEYS:
            continue
        remedies = [
            f"\n  {_remedy(name, key, value, axes, runs[0])}"
            for name, (axes, runs) in experiments.items()
            if not all(_has(_at(run.settings, path), _at(defaults, path)) for run in runs)
            and not values.keys() & {f"experiments.{name}.{key}", f"experiments.{name}.sweep.{key}"}
        ]
        if remedies:
            yield f"{key}={value} sets a default, which does not reach every experiment:{''.join(remedies)}"
