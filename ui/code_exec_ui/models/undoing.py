"""Undo and redo at the designer's word, with the questions that they may raise."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from code_exec_service.records import Conflict, preview
from code_exec_service.wording import counted, describe_reversal, name_runs

from .link import Link
from .messages import Choice

Method = Literal["undo", "redo"]
Outlook = Mapping[str, Any]  # the answer to `conflicts`

MAX_LISTED_CONFLICTS = 50


class Undoing:
    def __init__(self, link: Link) -> None:
        self._link, self._messages = link, link.messages

    def ask(self, method: Method, **selection: object) -> None:
        """`selection` is the Protocol's: `index`, `since` or `task`, and perhaps `only`."""
        self._look(method, selection, agreed=None, on_conflict=None)

    def _look(
        self,
        method: Method,
        selection: Mapping[str, Any],
        agreed: Outlook | None,
        on_conflict: str | None,
    ) -> None:
        """Agents go on while a question is open, so an answer holds only for what was shown."""

        def weigh(outlook: Outlook) -> None:
            is_plain = "index" in selection and not outlook["conflicts"]
            if outlook["obstacle"] and not outlook["conflicts"]:
                self._messages.warn(outlook["obstacle"])
            elif is_plain or outlook == agreed:
                tell = partial(self._tell, method, selection)
                self._link.call(method, tell, onConflict=on_conflict, **selection)
            else:
                self._put_question(method, selection, outlook)

        self._link.call("conflicts", weigh, redo=method == "redo", **selection)

    def _put_question(self, method: Method, selection: Mapping[str, Any], outlook: Outlook) -> None:
        def choice(label: str, on_conflict: str | None = None) -> Choice:
            go = partial(self._look, method, selection, outlook, on_conflict)
            return Choice(label, go, destructive=on_conflict == "overwrite")

        verb, indexes, conflicts = method.capitalize(), outlook["indexes"], outlook["conflicts"]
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

    def _tell(self, method: Method, selection: Mapping[str, Any], reply: Mapping[str, Any]) -> None:
        done = describe_reversal(method, reply, selection.get("only", ()))
        say = self._messages.warn if reply["notes"] else self._messages.tell
        say(" ".join([done, *reply["notes"]]))


def _describe(conflict: Conflict) -> str:
    return f"• {preview(conflict['text'], 400)}"
