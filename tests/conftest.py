import fcntl
import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FIRST = ("tests/test_docs.py", "tests/workflow/")


def pytest_collection_modifyitems(items):
    """The quick files then fill the gaps at the end, so that no core waits for one long file."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW_FIRST))


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """A clone in which `make` has run the shipped config. pytest-xdist's processes share it, so only read it."""
    from pages import Reader, clone  # it loads Snakemake

    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with (root / "shipped.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = root / "shipped"
        if not folder.exists():
            Reader(clone(folder)).shell("make")
    return folder
