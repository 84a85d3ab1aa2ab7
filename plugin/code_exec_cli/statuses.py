"""Asking every running editor what it is doing."""

from __future__ import annotations

from concurrent.futures import wait
from typing import TYPE_CHECKING

from code_exec_service.client import SILENCE_SECONDS, Client, EditorExited
from code_exec_service.discovery import Editor, NoEditor

if TYPE_CHECKING:
    from code_exec_service.records import Status


def read_statuses(editors: list[Editor], author: str) -> list[Status]:
    """All are asked at once, so that several blocked ones cost a single wait."""
    clients = [Client(editor, author) for editor in editors]
    answers = [client.request("status") for client in clients]
    wait(answers, SILENCE_SECONDS)
    statuses = []
    for client, answer in zip(clients, answers, strict=True):
        with client:
            try:
                statuses.append(answer.result() if answer.done() else client.silent_status())
            except (NoEditor, EditorExited):
                continue
    return statuses
