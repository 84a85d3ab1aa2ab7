"""The journal's files: what a run did to them, their copies, and putting them back.

A write that is heard is copied just before it happens (`recorder`, `audit`). Any other is found
afterwards, in a listing of the project (`tree`) that the system's notifications keep fresh
(`notifier`); what the file held before is then known from a copy made in advance (`first_copy`).
"""

from .copies import Copies
from .files import Files
from .notifier import Notifier, system_notifier
from .paths import Paths, main_file
from .placement import Placement
from .recorder import FileRecorder
from .tree import Differences, Tree
from .versions import FileEdit, Seen, Version, is_read_only, same

__all__ = [
    "Copies",
    "Differences",
    "FileEdit",
    "FileRecorder",
    "Files",
    "Notifier",
    "Paths",
    "Placement",
    "Seen",
    "Tree",
    "Version",
    "is_read_only",
    "main_file",
    "same",
    "system_notifier",
]
