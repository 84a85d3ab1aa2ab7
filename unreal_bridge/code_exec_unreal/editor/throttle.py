"""An editor in the background ticks at 3 Hz, which is just when agents work."""

from typing import Any

import unreal

from .features import optional

FEATURE = "Lifting the background throttle"
_SETTINGS = "/Script/UnrealEd.Default__EditorPerformanceSettings"
_PROPERTY = "bThrottleCPUWhenNotForeground"  # The class has no Python type, so its C++ name.


class Throttle:
    def __init__(self) -> None:
        self.is_lifted = False

    @optional(FEATURE)
    def lift(self) -> None:
        if is_throttled():
            _set(False)
            self.is_lifted = True

    @optional(FEATURE)
    def put_back(self) -> None:
        if self.is_lifted:
            self.is_lifted = False
            _set(True)


def is_throttled() -> bool:
    return bool(_settings().get_editor_property(_PROPERTY))


def _set(value: bool) -> None:
    # With no notification, nothing that listens for settings gets to save this one.
    _settings().set_editor_property(_PROPERTY, value, unreal.PropertyAccessChangeNotifyMode.NEVER)


def _settings() -> Any:
    if (settings := unreal.find_object(None, _SETTINGS)) is None:
        raise LookupError(f"{_SETTINGS} was not found")
    return settings
