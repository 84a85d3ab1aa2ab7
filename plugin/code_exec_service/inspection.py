"""Read-only questions about the editor."""

import os
from typing import Any

from code_exec.contract import Refusal

from .arguments import argument, required
from .host import Host
from .include_tree import list_includes
from .language import Language
from .manifest import read_manifest
from .project import include_root
from .records import ApiEntry, Completions, Status, summarize
from .rpc import CallError, Params
from .runs.order import MAX_CODE_CHARS, choose_language
from .runs.scheduler import Scheduler
from .runs.timeline import Timeline
from .settings import Settings

MAX_LOOKUP_ENTRIES = 100
MAX_LISTED_SELECTION = 100
MAIN_THREAD_WAIT_SECONDS = 1.5


class Inspection:
    def __init__(
        self,
        host: Host,
        settings: Settings,
        problems: list[str],
        scheduler: Scheduler,
        timeline: Timeline,
    ) -> None:
        self._host, self._settings, self._problems = host, settings, problems
        self._scheduler, self._timeline = scheduler, timeline
        self._version = read_manifest()["version"]

    def status(self) -> Status:
        """Waits neither for the main thread nor for the scheduler."""
        host, scheduler = self._host, self._scheduler
        current = scheduler.runner.current
        running = self._timeline.live.get(current.id) if current else None
        problems = [*self._problems, scheduler.mode.problem, self._timeline.history.check()]
        problems.append(self._host.files.problem if self._host.files else None)
        return {
            "name": host.project.name,
            "host": host.name,
            "project": str(host.project),
            "pid": os.getpid(),
            "activity": scheduler.runner.activity(),
            "version": self._version,
            "engineVersion": host.engine_version,
            "languages": {language.name: language.suffix for language in host.languages},
            "canRollback": host.can_rollback,
            "hasGame": host.has_game,
            "includeRoot": str(include_root(host.project)),
            "examples": str(host.examples) if host.examples else None,
            "localFolder": str(host.local_folder),
            "timeoutMs": self._settings.timeout_ms,
            "maxTimeoutMs": self._settings.max_timeout_ms,
            "mode": scheduler.mode.value,
            "running": summarize(running.record) if running else None,
            "queued": sum(job.state == "queued" for job in scheduler.queued.copy()),
            "waiting": [job.id for job in scheduler.waiting.copy()],
            "problems": [problem for problem in problems if problem],
        }

    def info(self) -> dict[str, Any]:
        """The status, the include tree and, if the main thread answers, the editor's view."""
        root = include_root(self._host.project)
        includes, count = list_includes(root, [each.suffix for each in self._host.languages])
        notes = [f"{len(includes)} of {count:,} includes are listed."] * (count > len(includes))
        info: dict[str, Any] = {"includes": includes, "notes": notes}
        try:
            view = self._scheduler.runner.ask(self._host.view, MAIN_THREAD_WAIT_SECONDS)
        except (Refusal, CallError) as refusal:
            notes.append(f"Level, selection and play state are unknown. {refusal.message}")
        else:
            selection = view["selection"]
            info |= view | {"selection": selection[:MAX_LISTED_SELECTION]}
            info["selectionCount"] = len(selection)
        return {**self.status(), **info}

    def lookup(self, params: Params) -> list[ApiEntry]:
        query = required(params, "query", str).strip()[:200]
        if not query:
            raise Refusal("InvalidRequest", "query is blank. Give a name, or words of one.")
        limit = min(max(argument(params, "limit", int, 20), 1), MAX_LOOKUP_ENTRIES)
        return self._language(params).lookup(query, limit)

    def complete(self, params: Params) -> Completions:
        code = required(params, "code", str)
        offset = min(max(argument(params, "offset", int, len(code)), 0), len(code))
        if len(code) > MAX_CODE_CHARS:
            return {"start": offset, "items": []}
        return self._language(params).complete(code, offset)

    def select(self, paths: list[str]) -> None:
        self._scheduler.runner.ask(lambda: self._host.select(paths), MAIN_THREAD_WAIT_SECONDS)

    def self_test(self) -> str | None:
        return self._host.self_test()

    def _language(self, params: Params) -> Language:
        return choose_language(self._host, argument(params, "language", str, ""))
