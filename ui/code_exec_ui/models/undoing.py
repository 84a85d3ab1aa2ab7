"""Undo and redo at the designer's word, with the questions that they may raise."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from code_exec_service.records import Conflict, Forecast, Reversed, preview
from code_exec_service.rpc import Params
from code_exec_service.wording import counted, describe_reversal, name_runs

from .link import Link
from .messages import Choice

Method = Literal["undo", "redo"]

MAX_LISTED_CONFLICTS = 50


class Undoing:
    def __init__(self, link: Link) -> None:
        self._link, self._messages = link, link.messages

    def ask(self, method: Method, **selection: object) -> None:
        """`selection` is the Protocol's: `index`, `since` or `task`, and perhaps `only`."""

        def refused(error: BaseException) -> None:
            def explain(forecast: Forecast) -> None:
                if forecast["conflicts"]:
                    self._put_question(method, selection, forecast)
                else:
                    self._messages.warn(error)

            self._foresee(method, selection, explain)

        if "index" in selection:  # sent at once, so that it can queue behind a run that is going
            self._link.call(method, partial(self._tell, method, selection), refused, **selection)
        else:
            self._confirm(method, selection, agreed=None, on_conflict=None)

    def _foresee(self, method: Method, selection: Params, then: Callable[[Forecast], None]) -> None:
        self._link.call("conflicts", then, redo=method == "redo", **selection)

    def _confirm(
        self, method: Method, selection: Params, agreed: Forecast | None, on_conflict: str | None
    ) -> None:
        """Agents go on while a question is open, so an answer holds only for what was shown."""

        def weigh(forecast: Forecast) -> None:
            if forecast["obstacle"] and not forecast["conflicts"]:
                self._messages.warn(forecast["obstacle"])
            elif forecast == agreed:
                tell = partial(self._tell, method, selection)
                self._link.call(method, tell, onConflict=on_conflict, **selection)
            elif "index" in selection and not forecast["conflicts"]:
                self.ask(method, **selection)
            else:
                self._put_question(method, selection, forecast)

        self._foresee(method, selection, weigh)

    def _put_question(self, method: Method, selection: Params, forecast: Forecast) -> None:
        def choice(label: str, on_conflict: str | None = None) -> Choice:
            go = partial(self._confirm, method, selection, forecast, on_conflict)
            return Choice(label, go, destructive=on_conflict == "overwrite")

        verb, indexes, conflicts = method.capitalize(), forecast["indexes"], forecast["conflicts"]
        if not conflicts:
            what = "this task" if "task" in selection else f"back to run {selection['since']}"
            text = f"This {'takes' if method == 'undo' else 'brings'} back {name_runs(indexes)}."
            go_on = choice(f"{verb} {counted(len(indexes), 'run')}")
            self._messages.ask(f"{verb} {what}?", text, go_on)
            return
        choices = [choice("Skip the conflicts", "skip")]
        text = f"Skipping leaves these as they are, and {method}es the rest."
        if all(conflict["canOverwrite"] for conflict in conflicts):
            choices.append(choice("Go on regardless", "overwrite"))
            text += " Going on overwrites them."
        lines = [*map(_describe, conflicts[:MAX_LISTED_CONFLICTS])]
        if more := len(conflicts) - len(lines):
            lines.append(f"... and {more:,} more.")
        title = f"{verb} {name_runs(indexes)}: {counted(len(conflicts), 'conflict')}"
        self._messages.ask(title, text, *choices, details="\n".join(lines))

    def _tell(self, method: Method, selection: Params, reply: Reversed) -> None:
        done = describe_reversal(method, reply, selection.get("only", ()))
        say = self._messages.warn if reply["notes"] else self._messages.tell
        say(" ".join([done, *reply["notes"]]))


def _describe(conflict: Conflict) -> str:
    return f"• {preview(conflict['text'], 400)}"
