"""The calls that the service takes, and who may make them. docs/protocol.md describes each."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from code_exec.contract import Refusal

from .arguments import argument, required, sent_at, texts
from .history import Query
from .inspection import Inspection
from .lanes import AtOnce, InOrder
from .records import Mode, Page, Record
from .rpc import NO_SUCH_METHOD, CallError, Params, Peer
from .runs.admission import Admission
from .runs.choice import read_choice
from .runs.job import Caller, Job
from .runs.once import Once
from .runs.review import Review
from .runs.scheduler import Scheduler
from .runs.timeline import Timeline

MAX_PAGE_ENTRIES = 1_000
MAX_MARKS = 5_000
MAX_ID_CHARS = 100
MAX_SEARCH_CHARS = 2_000


class Call(NamedTuple):
    peer: Peer
    caller: Caller
    in_order: InOrder
    params: Params

    def get_id(self) -> str:
        if len(request_id := required(self.params, "id", str)) > MAX_ID_CHARS:
            raise Refusal("InvalidRequest", f"id takes {MAX_ID_CHARS} characters at most.")
        return request_id


Handler = Callable[[Call], object]


class Methods:
    def __init__(
        self,
        scheduler: Scheduler,
        timeline: Timeline,
        admission: Admission,
        inspection: Inspection,
        review: Review,
        sweep: Callable[[], None],
    ) -> None:
        self._scheduler, self._timeline, self._admission = scheduler, timeline, admission
        self._review, self._sweep = review, sweep
        self._once = Once()
        self._at_once = AtOnce()
        once, slow = self._once_only, self._on_own_thread
        self._for_everyone: dict[str, Handler] = {
            "execute": self._watched(once(self._execute)),
            "replay": self._watched(once(self._replay)),
            "undo": once(lambda call: self._reverse(call, is_undo=True)),
            "redo": once(lambda call: self._reverse(call, is_undo=False)),
            "conflicts": slow(self._conflicts),
            "changes": slow(self._changes),
            "stop": lambda call: self._once(call.get_id(), lambda: self._stop(call)),
            "clear": once(lambda call: {"cleared": timeline.history.hide_finished()}),
            "status": lambda call: inspection.status(),
            "get": slow(self._get),
            "history": slow(self._history),
            "info": slow(lambda call: inspection.info()),
            "lookup": slow(lambda call: inspection.lookup(call.params)),
            "complete": slow(lambda call: inspection.complete(call.params)),
            "selfTest": lambda call: inspection.self_test(),
        }
        self._for_the_designer: dict[str, Handler] = {
            "setMode": self._set_mode,
            "approval": lambda call: scheduler.waiting_job(call.get_id()).approval(),
            "approve": lambda call: scheduler.approve(call.get_id()),
            "reject": self._reject,
            "pin": self._pin,
            "erase": slow(self._erase),
            "marks": slow(self._marks),
            "replayRisks": slow(lambda call: admission.replay_risks(self._record(call))),
            "select": slow(lambda call: inspection.select(texts(call.params, "paths"))),
        }
        self.last_request = 0.0

    def dispatch(
        self, peer: Peer, caller: Caller, in_order: InOrder, method: str, params: Params
    ) -> object:
        if method in self._for_the_designer and not caller.designer:
            raise Refusal("Blocked", f"Only the designer can use '{method}', from the panel.")
        handler = self._for_everyone.get(method) or self._for_the_designer.get(method)
        if handler is None:
            raise CallError("InvalidRequest", f"There is no method '{method}'.", NO_SUCH_METHOD)
        if method in ("execute", "replay", "undo", "redo", "conflicts", "info"):
            self.last_request = time.monotonic()
        return handler(Call(peer, caller, in_order, params))

    def _once_only(self, handler: Handler) -> Handler:
        def handle(call: Call) -> object:
            return self._once(call.get_id(), lambda: call.in_order.submit(lambda: handler(call)))

        return handle

    def _watched(self, handler: Handler) -> Handler:
        """A caller that comes back after a lost connection gets the run's events again."""

        def handle(call: Call) -> object:
            if (job := self._timeline.live.get(call.get_id())) and call.params.get("watch"):
                job.watchers.append(call.peer)
            return handler(call)

        return handle

    def _on_own_thread(self, handler: Handler) -> Handler:
        return lambda call: self._at_once.submit(lambda: handler(call))

    def _execute(self, call: Call) -> object:
        return self._admission.execute(call.get_id(), call.caller, call.params, _watchers(call))

    def _replay(self, call: Call) -> object:
        return self._admission.replay(call.get_id(), call.caller, call.params, _watchers(call))

    def _reverse(self, call: Call, is_undo: bool) -> object:
        choice = read_choice(call.params, call.caller, is_undo)
        return self._admission.reverse(call.get_id(), choice, call.params)

    def _conflicts(self, call: Call) -> object:
        is_undo = not argument(call.params, "redo", bool, False)
        return self._review.forecast(read_choice(call.params, call.caller, is_undo))

    def _changes(self, call: Call) -> object:
        runs = {name: call.params.get(name) for name in ("index", "since", "task")}
        return self._review.changes(read_choice(runs, call.caller, is_undo=True))

    def _stop(self, call: Call, after_earlier_calls: bool = False) -> object:
        """By `index`, by the `target` id of a request, or else the run that is next to end."""
        scheduler = self._scheduler
        job: Job | None
        if (index := argument(call.params, "index", int, None)) is not None:
            if (job := self._timeline.live_job(index)) is None:
                state = self._record(call)["state"]
                raise Refusal("Blocked", f"Run {index} is not going in this editor: it is {state}.")
        elif target := argument(call.params, "target", str, None):
            job = scheduler.find(target)
            if job is None and not after_earlier_calls:  # it may still be in its caller's line
                return call.in_order.submit(lambda: self._stop(call, after_earlier_calls=True))
        else:
            job = scheduler.going_since(sent_at(call.params))
        if job is None:
            raise Refusal("Blocked", "Nothing to stop: no run is going.")
        scheduler.stop(job, call.caller)
        return {"id": job.id, "index": job.index}

    def _record(self, call: Call) -> Record:
        return self._timeline.get(required(call.params, "index", int), call.caller)

    def _get(self, call: Call) -> Record:
        job = self._timeline.live_job(required(call.params, "index", int))
        if job and (wait_ms := argument(call.params, "waitMs", int, 0)):
            with contextlib.suppress(TimeoutError):
                job.answer.result(min(wait_ms, 60_000) / 1000)
        return self._review.check_record(self._record(call), call.caller)

    def _history(self, call: Call) -> Page:
        params = call.params
        query = Query(
            limit=min(max(argument(params, "limit", int, 10), 0), MAX_PAGE_ENTRIES),
            before=argument(params, "before", int, None),
            search=_search_text(params),
            author=argument(params, "author", str, None),
            task=argument(params, "task", str, None),
            outcomes=tuple(texts(params, "outcomes")[:50]),
            since=argument(params, "since", float, None),
            until=argument(params, "until", float, None),
            pinned=argument(params, "pinned", bool, None),
            hidden=None if call.caller.designer else False,
        )
        page = self._timeline.page(query)
        if argument(params, "check", bool, True):
            self._review.check_page(page["entries"], call.caller)
        else:
            for summary in page["entries"]:
                summary["undoable"] = None
        return page

    def _marks(self, call: Call) -> object:
        return self._timeline.history.marks(argument(call.params, "after", int, -1), MAX_MARKS)

    def _set_mode(self, call: Call) -> None:
        mode: Any = call.params.get("mode")
        if mode not in get_args(Mode):
            raise Refusal("InvalidRequest", "mode takes allowed, ask or paused.")
        self._scheduler.set_mode(mode)

    def _reject(self, call: Call) -> None:
        self._scheduler.reject(call.get_id(), argument(call.params, "reason", str, "")[:2_000])

    def _pin(self, call: Call) -> None:
        self._timeline.set_pinned(self._record(call), argument(call.params, "pinned", bool, True))

    def _erase(self, call: Call) -> object:
        everything = argument(call.params, "all", bool, False)
        index = None if everything else self._record(call)["index"]
        try:
            return {"erased": self._timeline.erase(index)}
        finally:
            self._sweep()


def _search_text(params: Params) -> str:
    if len(text := argument(params, "search", str, "")) > MAX_SEARCH_CHARS:
        raise Refusal("InvalidRequest", f"search takes {MAX_SEARCH_CHARS:,} characters at most.")
    return text


def _watchers(call: Call) -> list[Peer]:
    return [call.peer] if argument(call.params, "watch", bool, False) else []
