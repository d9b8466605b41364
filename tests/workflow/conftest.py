import pytest
from inline import finished
from ways import WAYS, Study


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    return finished(Study(tmp_path_factory.mktemp("finished")).folder)


@pytest.fixture(params=WAYS)
def study(request, tmp_path):
    return Study(tmp_path, request.param)


@pytest.fixture
def done(study, finished_study):
    return study.take(finished_study)
