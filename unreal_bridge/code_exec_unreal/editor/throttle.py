"""An editor in the background ticks at 3 Hz, which is just when agents work."""

from typing import Any

import unreal

from .features import optional
from .foreground import is_in_front

FEATURE = "Lifting the background throttle"
_SETTINGS = "/Script/UnrealEd.Default__EditorPerformanceSettings"
_PROPERTY = "bThrottleCPUWhenNotForeground"  # The class has no Python type, so its C++ name.


class Throttle:
    def __init__(self) -> None:
        self.is_lifted = self._has_looked = False

    def lift_while_away(self) -> None:
        """Were the designer to change a preference beside ours, the editor would save both."""
        if not _is_away():
            self.put_back()
        elif not self._has_looked:
            self.lift()

    @optional(FEATURE)
    def lift(self) -> None:
        self._has_looked = True
        if is_throttled():
            _set(False)
            self.is_lifted = True

    @optional("Putting the background throttle back")
    def put_back(self) -> None:
        self._has_looked = False
        if self.is_lifted:
            self.is_lifted = False
            _set(True)


@optional(FEATURE)
def _is_away() -> bool:
    return not is_in_front()


def is_throttled() -> bool:
    return bool(_settings().get_editor_property(_PROPERTY))


def _set(value: bool) -> None:
    # With no notification, nothing that listens for settings gets to save this one.
    _settings().set_editor_property(_PROPERTY, value, unreal.PropertyAccessChangeNotifyMode.NEVER)


def _settings() -> Any:
    if (settings := unreal.find_object(None, _SETTINGS)) is None:
        raise LookupError(f"{_SETTINGS} was not found")
    return settings
