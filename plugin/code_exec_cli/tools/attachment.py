"""The editor that an agent works with, across that editor's restarts."""

from collections.abc import Callable

from code_exec_service.client import Client
from code_exec_service.discovery import Editor, NoEditor, find_editor
from code_exec_service.rpc import Params


class Attachment:
    """Keeps to the first project that it used, until a call names another."""

    def __init__(self, choice: str | None, on_event: Callable[[str, Params], None]) -> None:
        self._choice, self._on_event = choice, on_event
        self._editor: Editor | None = None
        # Clients of other editors stay open, since answers may still be on their way.
        self._clients: dict[tuple[Editor, str], Client] = {}

    def client(self, named: str | None, author: str) -> Client:
        editor = self._editor = find_editor(named) if named else self._same_project()
        if (editor, author) not in self._clients:
            for key in [key for key in self._clients if not key[0].is_running()]:
                self._clients.pop(key).close()
            self._clients[editor, author] = Client(editor, author, on_event=self._on_event)
        return self._clients[editor, author]

    def _same_project(self) -> Editor:
        if self._editor is None:
            return find_editor(self._choice)
        if self._editor.is_running():
            return self._editor
        project = self._editor.project
        if (editor := find_editor(project)).project != project:
            raise NoEditor(f"The editor of {project} is not running.")
        return editor
