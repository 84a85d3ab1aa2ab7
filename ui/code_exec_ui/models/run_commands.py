"""What the designer can do with runs."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from code_exec_service.client import new_id
from code_exec_service.records import Record
from code_exec_service.wording import counted

from .files import write_bytes
from .link import Link
from .messages import Choice
from .shown_run import ShownRun


class RunCommands:
    def __init__(self, link: Link, shown: ShownRun) -> None:
        self._link, self._shown, self._messages = link, shown, link.messages

    def execute(self, request: Mapping[str, Any], then: Callable[[Record], object]) -> None:
        self._start("execute", request, then)

    def replay(self, index: int, parameters: Mapping[str, Any] | None = None) -> None:
        send = partial(self._start, "replay", {"index": index, "parameters": parameters or {}})

        def weigh(risks: list[str]) -> None:
            if risks:
                self._messages.ask(f"Replay run {index}?", "\n".join(risks), Choice("Replay", send))
            else:
                send()

        self._link.call("replayRisks", weigh, index=index)

    def stop(self, run_id: str) -> None:
        self._link.call("stop", target=run_id)

    def pin(self, index: int, pinned: bool) -> None:
        self._link.call("pin", index=index, pinned=pinned)

    def select(self, paths: list[str]) -> None:
        self._link.call("select", paths=paths)

    def erase(self, index: int | None) -> None:
        """That run, or every one that is not pinned."""

        def tell(answer: dict[str, int]) -> None:
            self._messages.tell(f"Erased {counted(answer['erased'], 'run')}.")

        send = partial(self._link.call, "erase", tell, index=index, all=index is None)
        self._messages.ask(
            "Erase every run that is not pinned?" if index is None else f"Erase run {index}?",
            "Code, results and logs are removed from the disk for good. Their edits stay, "
            "and can no longer be undone.",
            Choice("Erase", send, destructive=True),
        )

    def export(self, record: Record, path: Path) -> None:
        self.write(path, lambda: f"{json.dumps(record, indent=2, ensure_ascii=False)}\n".encode())

    def write(self, path: Path, content: Callable[[], bytes]) -> None:
        self._link.background.run(
            "disk",
            lambda: write_bytes(path, content()),
            lambda _: self._messages.tell(f"Saved {path}."),
            self._messages.warn,
        )

    def _start(
        self,
        method: str,
        params: Mapping[str, Any],
        then: Callable[[Record], object] = lambda record: None,
    ) -> None:
        def ended(record: Record) -> None:
            self._shown.offer(record)
            then(record)

        def refused(error: BaseException) -> None:
            self._shown.give_up(run_id)
            self._messages.warn(error)

        run_id = new_id()
        if self._link.status:
            self._shown.expect(run_id)
        self._link.call(method, ended, refused, id=run_id, **params)
