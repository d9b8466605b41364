"""What all the commands share."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from ladder.errors import LadderError


class Command(TyperCommand):
    """Refuses an option that takes one value and is given twice, where Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter[Any](given).items():
            if count > 1 and not (option.multiple or option.is_flag):
                raise LadderError(f"{option.opts[0]} takes one value, but is given {count} times")
        return super().parse_args(ctx, args)
