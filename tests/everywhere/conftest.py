import pytest

from .stages import STAGES


@pytest.fixture(scope="module", params=STAGES, ids=str)
def stage(request):
    return request.param


@pytest.fixture
def dialect(stage):
    return stage.dialect
