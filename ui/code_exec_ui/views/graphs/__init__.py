"""Everything that imports pyqtgraph. Its global options are a host's too, and are left alone."""

from .form import Form
from .plot import Plot
from .timeline import Timeline

__all__ = ["Form", "Plot", "Timeline"]
