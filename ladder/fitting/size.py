"""The size of a row of inputs, which says which rows are the largest: their product, or the user's formula."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.names import symbols_of
from ladder.problem.ruler import Ruler


@dataclass(frozen=True)
class SizeRuler(Ruler):
    inputs: tuple[str, ...] = ("x",)
    formula: str | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the size is just the distance of one input from the centre."""
        return self.columns == 1 and self.formula is None

    @property
    def text(self) -> str:
        return self.formula or "*".join(np.delete(symbols_of(self.inputs), self.labelled))

    def _signed(self, x: Floats) -> Floats:
        if self.is_plain:
            return x - self.centre
        table = self.rows(x).reshape(-1, self.columns) - self.centre
        if self.formula is None:
            with np.errstate(over="ignore"):
                return np.delete(table, self.labelled, axis=1).prod(axis=1).reshape(self.arrangement(x))
        from ladder.fitting.law.written import Quantity  # SciPy is slow to load

        return Quantity.of(self.formula, self.inputs)(table).reshape(self.arrangement(x))

    def sizes(self, x: Floats) -> Floats:
        return np.abs(self._signed(x))

    def along(self, x: Floats) -> Floats:
        """One input from the centre, or else the sizes of rows to be trained on, which must order them."""
        if self.is_plain:
            return self._signed(x)
        sizes = self.sizes(x) if self.formula is None else self._signed(x)
        bad = np.flatnonzero(~(np.isfinite(sizes) & (sizes >= 0)))
        if bad.size:
            row = ", ".join(f"{name} = {value:g}" for name, value in zip(self.inputs, np.ravel(x[bad[0]]), strict=True))
            raise LadderError(f"size must be finite and not negative, but {self.text} is {sizes[bad[0]]:g} at {row}")
        return sizes
