"""Print docs/settings.md from the settings' declarations: `python tools/settings_page.py > docs/settings.md`."""

from ladder.experiment.config import Presentation
from ladder.experiment.config.settings import Declared, Role, Settings
from ladder.experiment.config.sweep import text

INTRODUCTION = """# Settings

Each of these keys can stand under `defaults`, in an experiment or in a sweep, except where its table says otherwise.
[config.md](config.md) explains the file around them, formulas and the presets' own choices. A key with two roles is
described under the first. This page is made by `tools/settings_page.py`.
"""
SECTIONS = {
    Role.SCALES: ("Scales", "A change gives new samples and new runs."),
    Role.FORMULAS: ("Parameters", "A change does what a change to the formulas that use them does."),
    Role.GENERATED: ("Generated samples", "A change gives new samples and new runs."),
    Role.FILE: ("Samples from a file", "A change gives new samples and new runs."),
    Role.TRAINING: ("Training", "A change gives new runs on the same samples."),
    Role.EVALUATION: ("Evaluation", "A change measures the trained models again."),
    Role.CERTIFICATE: ("The certificate", "A change makes only the bounds again."),
    Role.DISPLAY: ("An experiment's own keys", "These stand only in an experiment."),
}


def _row(model: type[Declared], key: str) -> str:
    field = model.model_fields[key]
    default = tuple(field.default) if isinstance(field.default, list) else field.default
    shown = "" if default in (None, "", {}, ()) else f"`{text(default)}`"
    meaning = str(field.description).replace("|", r"\|")
    return f"| `{key}` | {model.about(key)['symbol']} | {shown} | {meaning} |"


def page() -> str:
    lines, described = [INTRODUCTION], set()
    for role, (title, effect) in SECTIONS.items():
        keys = {key: model for model in (Settings, Presentation) for key in model.keys_of(role)}
        rows = [_row(model, key) for key, model in keys.items() if key not in described]
        lines += [f"## {title}", "", effect, "", "| key | symbol | default | meaning |", "|---|---|---|---|", *rows, ""]
        above = [f"`{key}`" for key in keys if key in described]
        if above:
            lines += [f"Also, from above: {', '.join(above)}.", ""]
        described.update(keys)
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
