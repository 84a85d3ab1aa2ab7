"""Safety checks: they refuse what undo cannot always take back. They are not a sandbox."""

from .python_check import Rule, check_python, rules_for
from .python_rules import STANDARD_RULES
from .verdict import refuse_unsafe

__all__ = ["STANDARD_RULES", "Rule", "check_python", "refuse_unsafe", "rules_for"]
