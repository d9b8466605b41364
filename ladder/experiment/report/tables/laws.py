"""The laws of an experiment's runs: their constants, their ranking, and whether they hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ladder.experiment.job import load_model
from ladder.experiment.measuring.held_out import Assessment, errors_by_law
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.tables.runs import swept_columns
from ladder.experiment.report.tables.table import Table, View, key_columns, value_columns
from ladder.experiment.sheet import Sheet
from ladder.fitting import constants as laws
from ladder.learning.fit_model import FitModel
from ladder.storage.samples import read_split
from ladder.wording import counted


@dataclass(frozen=True, eq=False)
class RunLaws:
    """Of one finished run of each setting, as its other seeds only split the same rows again."""

    sheet: Sheet
    grid: Grid

    @cached_property
    def _models(self) -> dict[int, FitModel]:
        """By the index of their runs."""
        runs = {index: self.sheet.runs[index] for index in self.grid.one_of_each_setting()}
        models = {
            i: load_model(each.model, each.run.task) for i, each in runs.items() if each.run.recipe.method.fits_laws
        }
        return {index: model for index, model in models.items() if isinstance(model, FitModel)}

    @cached_property
    def _constants(self) -> dict[int, pd.DataFrame]:
        return {index: laws.constants(model.law) for index, model in self._models.items() if model.law}

    def _ranking(self, index: int) -> pd.DataFrame:
        model, each = self._models[index], self.sheet.runs[index]
        split = read_split(each.samples)
        trial = None if split.held_out is None else Assessment(model, split.training, split.held_out)
        error = "backtest" if each.run.settings.split == "largest" else "held-out error"
        return laws.ranking(model.fit, errors_by_law(trial)).rename(columns={"backtest": error})

    def _joined(self, parts: dict[int, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, list[str]]]:
        """The runs' own rows, the same after their swept values, and those values in words."""
        runs = np.repeat(list(parts), [len(part) for part in parts.values()])
        own, swept = pd.concat(parts.values(), ignore_index=True), pd.DataFrame(swept_columns(self.grid, runs))
        whole = pd.concat([swept.rename(columns={column: f"group_{column}" for column in own}), own], axis=1)
        return own, whole, key_columns(swept, self.grid.experiment.swept_keys)

    def tables(self) -> list[Table]:
        if not self._models:
            return []
        own, whole, keys = self._joined(
            {i: each.rename_axis("constant").reset_index() for i, each in self._constants.items()}
        )
        caption = "The constants of the best law, from the training rows."
        constants = Table(
            "constants", "Constants", caption, whole, View(keys, laws.in_words(own.set_index("constant")))
        )
        own, whole, keys = self._joined({index: self._ranking(index) for index in self._models})
        caption = (
            "Each law's weight, and its own error on the held-out rows: relative where y spans decades, else absolute."
        )
        values = {"formula": own["law"].tolist(), **value_columns(own, {name: name for name in own.columns[1:]})}
        return [constants, Table("laws", "Laws", caption, whole, View(keys, values))]

    def findings(self) -> list[str]:
        if len(self._models) == 1:
            ((index, model),) = self._models.items()
            assert model.law is not None
            best = f"The best law is {laws.in_a_line(model.law)}."
            return list(filter(None, [best, laws.doubts(self._constants[index]), model.fit.solution.verdict()]))
        corrected = [holds for model in self._models.values() if (holds := model.fit.solution.holds()) is not None]
        holding = sum(corrected)
        return (
            [f"The best law holds with no correction in {holding} of {counted(len(corrected), 'fit')}."]
            if corrected
            else []
        )
