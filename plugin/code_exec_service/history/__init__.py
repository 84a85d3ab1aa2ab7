"""The durable timeline, in SQLite."""

from .query import Query
from .schema import HistoryUnavailable
from .store import History

__all__ = ["History", "HistoryUnavailable", "Query"]
