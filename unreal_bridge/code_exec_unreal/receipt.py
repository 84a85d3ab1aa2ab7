"""The list of what was installed, so that an upgrade or an uninstall touches nothing else."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath

from code_exec.contract import Refusal

NAME = "installed.json"


@dataclass
class Receipt:
    """Paths start from the plugin's folder. A team may keep libraries for several platforms."""

    files: list[str] = field(default_factory=list)
    libraries: dict[str, list[str]] = field(default_factory=dict)
    requirements: dict[str, list[str]] = field(default_factory=dict)
    made_plugins_folder: bool = False

    @classmethod
    def read(cls, plugin: Path) -> "Receipt | None":
        try:
            receipt = cls(**json.loads((plugin / NAME).read_bytes()))
            for path in map(PureWindowsPath, receipt.paths()):
                if path.anchor or ".." in path.parts:
                    raise ValueError(f"{path} is outside the plugin")
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise Refusal(
                "InvalidRequest",
                f"{plugin / NAME} cannot be read ({error}), so nothing was changed. "
                f"Restore it, or delete {plugin} and install again.",
            ) from None
        return receipt

    def note_libraries(self, platform: str, requirements: list[str], files: list[str]) -> None:
        self.requirements[platform], self.libraries[platform] = requirements, files

    def paths(self) -> set[str]:
        return {NAME, *self.files}.union(*self.libraries.values())

    def as_file(self) -> dict[str, bytes]:
        return {NAME: json.dumps(asdict(self), indent=1).encode()}
