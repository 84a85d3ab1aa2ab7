"""The durable timeline, in SQLite."""

from .changed_run import ChangedRun, Packed, Undoing
from .changed_runs import ChangedRuns
from .query import Query
from .schema import HistoryUnavailable
from .store import History

__all__ = [
    "ChangedRun",
    "ChangedRuns",
    "History",
    "HistoryUnavailable",
    "Packed",
    "Query",
    "Undoing",
]
