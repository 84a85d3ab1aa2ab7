"""Waiting for a reply in a terminal: live logs, progress, what is in the way, and Ctrl+C."""

from __future__ import annotations

import shutil
import sys
import threading
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any

from code_exec_service.client import Client, new_id
from code_exec_service.rpc import CallError, Params

from .output import print_json, print_logs, print_note, print_outcome, printable

if TYPE_CHECKING:
    from code_exec_service.records import Progress, Record

CHECK_SECONDS = 1.0
BAR_WIDTH = 24


class Follower:
    """Everything but the ending goes to stderr, so stdout holds only the value."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._lock = threading.Lock()
        self._logs_were_live = self._lost_events = self._bar_shows = False
        self._obstacle = ""

    def follow(self, client: Client, method: str, params: Params) -> Any:
        request_id = new_id()
        answer = client.request(method, id=request_id, **params)
        try:
            return self._wait(client, answer, request_id)
        except KeyboardInterrupt:
            if method not in ("execute", "replay", "undo", "redo"):
                raise
            self._say("Stopping. Ctrl+C again leaves without waiting.")
            client.request("stop", target=request_id)
            return self._wait(client, answer, request_id)
        finally:
            with self._lock:
                self._clear_bar()

    def on_event(self, event: str, params: Params) -> None:
        with self._lock:
            if event == "disconnected":
                self._lost_events = True
            elif event == "output" and not self._as_json:
                self._clear_bar()
                print_logs(params["logs"])
                self._logs_were_live |= bool(params["logs"])
                if params["progress"] and sys.stderr.isatty():
                    self._draw_bar(params["progress"])

    def print_ending(self, record: Record) -> None:
        if self._as_json:
            print_json(record)
            return
        if self._logs_were_live and self._lost_events:
            print_note("The connection was lost for a moment. The whole log:")
        if self._lost_events or not self._logs_were_live:
            print_logs(record["logs"])
        print_outcome(record)

    def _wait(self, client: Client, answer: Future[Any], request_id: str) -> Any:
        while not wait([answer], CHECK_SECONDS).done:
            try:
                status = client.status()
            except CallError:
                continue  # the answer is about to say why
            state: str
            state, text = status["activity"]["state"], status["activity"]["text"]
            running = status.get("running")
            if request_id in status.get("waiting", ()):
                state, text = "waiting", "Waiting for the designer to approve this in the panel."
            elif state == "idle" or (
                state != "blocked" and running and running["id"] == request_id
            ):
                continue
            if state != self._obstacle and not answer.done():
                self._obstacle = state
                self._say(text)
        return answer.result()

    def _say(self, text: str) -> None:
        with self._lock:
            self._clear_bar()
            print_note(text)

    def _draw_bar(self, progress: Progress) -> None:
        done, total = progress["done"], progress["total"]
        filled = round(BAR_WIDTH * min(max(done / total, 0), 1)) if total > 0 else 0
        message = " ".join(printable(progress["message"]).split())
        line = f"[{'#' * filled:-<{BAR_WIDTH}}] {done:g}/{total:g} {message}"
        print(line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        self._bar_shows = True

    def _clear_bar(self) -> None:
        if self._bar_shows:
            blank = " " * (shutil.get_terminal_size().columns - 1)
            print(f"\r{blank}\r", end="", file=sys.stderr, flush=True)
            self._bar_shows = False
