import pytest

from .stages import MONO, STAGES

# Mono has the language and the companion of .NET, and tests/dotnet tries both runtimes.
PARAMS = [pytest.param(stage, marks=[pytest.mark.slow] * (stage is MONO)) for stage in STAGES]


@pytest.fixture(scope="module", params=PARAMS, ids=str)
def stage(request):
    return request.param


@pytest.fixture
def dialect(stage):
    return stage.dialect
