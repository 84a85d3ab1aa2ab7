import os
import tempfile
from pathlib import Path

import pytest

from tests.service.helpers import Gate
from tests.support import HostProcess

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's editors, or another test's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CODE_EXEC_HOME", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "关卡 一 [test]"
    (folder / ".code-exec" / "snippets").mkdir(parents=True)
    return folder


@pytest.fixture
def start_host(project):
    """Start the built-in host, or with `toy=True` tests/toy_host.py. `settings` is TOML."""
    hosts = []

    def start(folder=project, *, toy=False, settings=None, **options):
        if settings is not None:
            (folder / ".code-exec" / "settings.toml").write_text(settings, encoding="utf-8")
        hosts.append(HostProcess.toy(folder) if toy else HostProcess.builtin(folder, **options))
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def host(start_host):
    return start_host()


@pytest.fixture
def toy(start_host):
    return start_host(toy=True)


@pytest.fixture
def gate(home):
    """In a folder of ours, so that passing it is no change that the journal records."""
    gate = Gate(Path(tempfile.mkdtemp(dir=home)))
    yield gate
    gate.open()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    """CI installs every tool, so a skip there would hide a broken set-up."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Skipped under CI=true: {report.longrepr}"
    return report
