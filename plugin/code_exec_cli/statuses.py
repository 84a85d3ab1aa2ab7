"""Asking every running editor what it is doing."""

from __future__ import annotations

import contextlib
from concurrent.futures import wait
from typing import TYPE_CHECKING

from code_exec_service.client import SILENCE_SECONDS, Client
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
        with client, contextlib.suppress(NoEditor):
            if not answer.done():
                statuses.append(client.silent_status())
            elif refusal := answer.exception():
                statuses.append(client.silent_status(str(refusal)))
            else:
                statuses.append(answer.result())
    return statuses
