"""What a language's findings mean for one run."""

from collections.abc import Callable, Sequence

from code_exec.contract import Refusal

from ..records import Finding

MAX_NAMED_FINDINGS = 5
TURN_OFF = "send it again with safety checks off (safety_checks=false, --no-safety-checks)"


def refuse_unsafe(
    findings: Sequence[Finding], checks: bool, may_save: bool, has_unsaved_work: Callable[[], bool]
) -> None:
    def of_kind(kind: str) -> list[Finding]:
        return [finding for finding in findings if finding["kind"] == kind]

    if not may_save and (found := of_kind("saves")):
        _refuse(found, "A rollback cannot take a save back. Leave the save out, or the rollback.")
    if checks and (found := of_kind("destructive")):
        _refuse(found, f"Undo cannot always take that back. If it is meant, {TURN_OFF}.")
    if checks and (found := of_kind("leaves_level")) and has_unsaved_work():
        _refuse(found, f"There is unsaved work. Save it in a run of its own first, or {TURN_OFF}.")


def _refuse(findings: list[Finding], way_on: str) -> None:
    places = "; ".join(
        "{call} ({file}, line {line}) {reason}".format_map(finding)
        for finding in findings[:MAX_NAMED_FINDINGS]
    )
    raise Refusal("Blocked", f"Blocked pattern detected: {places}. {way_on}")
