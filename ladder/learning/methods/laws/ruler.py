"""The size of a row of inputs: their product, or the user's formula."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.law.law import symbols_of
from ladder.problem.ruler import Ruler


@dataclass(frozen=True)
class SizeRuler(Ruler):
    inputs: tuple[str, ...] = ("x",)
    formula: str | None = None

    @classmethod
    def of(cls, inputs: tuple[str, ...], formula: str | None) -> "SizeRuler":
        return cls(columns=len(inputs), inputs=inputs, formula=formula)

    @property
    def text(self) -> str:
        return self.formula or "*".join(symbols_of(self.inputs))

    def signed(self, x: Floats) -> Floats:
        table = self.rows(x).reshape(-1, self.columns)
        if self.formula is None:
            with np.errstate(over="ignore"):
                return table.prod(axis=1).reshape(self.arrangement(x))
        from ladder.fitting.law.written import Quantity  # SymPy is slow to load

        return Quantity.of(self.formula, self.inputs)(table).reshape(self.arrangement(x))

    def sizes(self, x: Floats) -> Floats:
        return np.abs(self.signed(x))

    def along(self, x: Floats) -> Floats:
        """The sizes of rows to be trained on, which must order them."""
        sizes = self.sizes(x) if self.formula is None else self.signed(x)
        if (bad := np.flatnonzero(~(np.isfinite(sizes) & (sizes >= 0)))).size:
            row = ", ".join(f"{name} = {value:g}" for name, value in zip(self.inputs, np.ravel(x[bad[0]]), strict=True))
            raise LadderError(f"size must be finite and not negative, but {self.text} is {sizes[bad[0]]:g} at {row}")
        return sizes
