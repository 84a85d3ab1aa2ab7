import pytest

from code_exec_service.files import Files, system_notifier
from code_exec_service.project import local_folder, prepare_local_folder


@pytest.fixture
def open_files(project):
    opened = []

    def start(make_notifier=lambda: system_notifier(project)):
        prepare_local_folder(local_folder(project))
        opened.append(Files(project, local_folder(project), make_notifier()))
        opened[-1].start()
        return opened[-1]

    yield start
    for files in opened:
        files.close()


@pytest.fixture
def files(open_files):
    return open_files()
