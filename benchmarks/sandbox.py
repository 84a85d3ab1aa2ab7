"""A scratch folder in which benchmarks meet none of the user's editors."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from tests.support import HostProcess


@contextlib.contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as name:
        (home := Path(name, "home")).mkdir()
        with mock.patch.dict(os.environ, CODE_EXEC_HOME=str(home)):
            yield Path(name)


def builtin_host(project):
    project.mkdir(exist_ok=True)
    return contextlib.closing(HostProcess.builtin(project, stderr=subprocess.DEVNULL))
