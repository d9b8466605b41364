from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FIRST = ("tests/test_docs.py", "tests/workflow/")


def pytest_collection_modifyitems(items):
    """The quick files then fill the gaps at the end, so that no core waits for one long file."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW_FIRST))
