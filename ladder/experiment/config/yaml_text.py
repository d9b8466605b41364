"""YAML in which every value is text until the settings' schema reads it, and no key may repeat.

YAML's own guesses would make ``1e-3`` text, ``010`` eight and a column named ``no`` false.
"""

from typing import Any, ClassVar

import yaml

from ladder.errors import LadderError
from ladder.experiment.config.values import brief

_MERGE = "tag:yaml.org,2002:merge"
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {
        first: [rule for rule in rules if rule[0] in (_MERGE, "tag:yaml.org,2002:null")]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


def _invisible_cause(source: bytes | str) -> str:
    """Text that is pasted from a web page, or indented by an editor, can look right and not be."""
    content = source.encode() if isinstance(source, str) else source
    for number, line in enumerate(content.splitlines(), 1):
        if _NO_BREAK_SPACE in line:
            return f". Line {number} has a no-break space, where YAML needs a plain one"
        if line.lstrip(b" ").startswith(b"\t"):
            return f". Line {number} is indented with a tab, where YAML needs spaces"
    return ""


def parse_yaml(source: bytes | str, name: str) -> Any:
    try:
        return yaml.load(source, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LadderError(brief(f"{name}{line}: {error.problem}") + _invisible_cause(source)) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise LadderError(f"{name} is not YAML in UTF-8: {str(error).splitlines()[0]}") from None
