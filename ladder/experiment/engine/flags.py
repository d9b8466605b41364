"""The flags of Snakemake's that cannot do here what they say, and so are refused. docs/workflow.md lists them."""

from collections.abc import Collection

from ladder.errors import LadderError

REFUSED = {
    "--all-temp": "later jobs read the runs' files again, and ladder would take them for lost. "
    "To free the space afterwards, use --delete-all-output",
    "--cache": "ladder's rules are not eligible. Configs that share a results folder compute equal runs once",
    "--consider-ancient": "a file of ladder's is made again when its inputs' contents change, never for their times",
    "--default-storage-provider": "the results, with their records and locks, need a file system. "
    "Mount the storage, or copy the results folder to it afterwards",
    "--export-cwl": "Snakemake ignores it, and would run the workflow",
    "--immediate-submit": "the tables and the report are made by the submitting process, which has to stay",
    "--shared-fs-usage": "the nodes must share the results folder, so it has to include input-output",
}
# A run's rules are not jobs of their own in a batch, so these would be ignored.
REFUSED_IN_BATCHES = ("--set-resources", "--set-threads")


def refuse(flags: Collection[str]) -> None:
    for name in sorted(REFUSED.keys() & set(flags)):
        raise LadderError(f"{name} cannot be used with ladder: {REFUSED[name]}")


def refuse_in_batches(flags: Collection[str], stage: str) -> None:
    for name in filter(flags.__contains__, REFUSED_IN_BATCHES):
        raise LadderError(
            f"{name} names the rule {stage}, whose jobs run inside batches here. Name the rule batch, or add "
            "--config batched=false to submit each job by itself"
        )
