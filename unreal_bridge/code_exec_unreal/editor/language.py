"""Python as it is in Unreal."""

from code_exec_service.active_run import ActiveRun
from code_exec_service.python_language import PythonLanguage
from code_exec_service.records import ApiEntry, Completions

from ..rules import UNREAL_RULES
from . import values
from .api_index import CANDIDATES, as_member_of_class, complete_property_name, most_useful
from .screenshot import take_screenshot


class UnrealPython(PythonLanguage):
    imports = ("unreal",)
    rules = UNREAL_RULES
    convert = staticmethod(values.convert)

    def names(self, run: ActiveRun) -> dict[str, object]:
        async def screenshot() -> str:
            """Add a picture of the viewport to the reply."""
            return run.attach_image(await take_screenshot())

        return super().names(run) | {"screenshot": screenshot}

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return most_useful(query, super().lookup(query, CANDIDATES), limit)

    def complete(self, code: str, offset: int) -> Completions:
        found = complete_property_name(code, offset) or super().complete(code, offset)
        if not found["items"] and (member := as_member_of_class(code, offset)):
            start = offset - len(member.rpartition(".")[2])
            return {"start": start, "items": super().complete(member, len(member))["items"]}
        return found
