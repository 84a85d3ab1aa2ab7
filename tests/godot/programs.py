"""Random GDScript programs that end, and that write what they do into a trace.

Each `mark(N)` has its own N. With the parameter `failing` set to an N, that call is a script error.
"""

import random
import re
import textwrap
from dataclasses import dataclass

PRELUDE = """\
var trace: Array = Engine.get_meta("trace")
var box := Resource.new()
var gauge: int:
\tget: return mark(0)
func mark(number: int) -> int:
\ttrace.append("mark %d" % number)
\tif number == failing: return [][number]
\treturn number % 3
func holder(number: int) -> Resource:
\tmark(number)
\treturn box
class Counter:
\tvar total := 0
\tfunc add(amount: int) -> Counter:
\t\ttotal += amount
\t\treturn self
\tstatic func twice(amount: int) -> int: return amount * 2
"""
TEXTS = ('"a # b"', "'it\\'s'", '"func f(): scene"', '"바위"', '"__G.x"', 'r"\\d"', '"0"')
EXPRESSIONS = (
    "{e} + {e}",
    "({e} - {e}) * 2",
    "({e} if {e} > 0 else {e})",
    "int({e} > 0 and {e} > 1 or {e} == 0)",
    "[{e}, {e}][posmod({e}, 2)]",
    '{{"k": {e}}}.k',
    "{{k = {e}}}['k']",
    "maxi({e}, {e})",
    "Vector2i({e}, {e}).x",
    "[{e}, 1].map(func(item): return item + {e}).back()",
    "(func(given: int) -> int: return given + {e}).call({e})",
    "Counter.new().add({e}).add({e}).total",
    "Counter.twice({e})",
    "{text}.length()",
    "holder({n}).get_meta_list().size()",
    "gauge",
    "1 + 2 * -Counter.new().add({e}).add(1).total",
    "int(not {text}.to_upper().split()[0].strip_edges().is_empty())",
)
SIMPLE = (
    "trace.append({e})",
    "trace.append([{e}, {text}])  # a comment, with func and 'quotes",
    "trace.append(\n\t{e}\n)",
    'trace.append("""two\n  lines""".length() + {e})',
    "trace.append({e}); trace.append({e})",
    "trace.append({e} \\\n\t+ {e})",
    "trace[0] += 1 + absi({e})",
    "holder({n}).changed.emit()",
    "if {e} > 0: trace.append({e})",
    "for step in 2: if {e} > step: trace.append(step)",
    "pass",
)
COMPOUND = (
    "if {e} > 0:\n{b}",
    "if {e} > 1:\n{b}\nelif trace.insert(trace.size(), 'elif') + {e} > 0:\n{b}\nelse:\n{b}",
    "for {v} in posmod({e}, 3):\n{b}\n\tif {e} > 1: continue\n{b}",
    "for {v}: int in [{e}, {e}]:\n# at the margin\n{b}\n\tif {v} > 1: break",
    "var {v} := 2\nwhile {v} > 0 and {e} < 99:\n\t{v} -= 1\n{b}",
    "match posmod({e}, 3):\n\t0:\n{bb}\n\tvar {v} when {v} > 1:\n{bb}\n\t_:\n{bb}",
    "var {v} := func() -> void:\n{b}\n{v}.call()",
)


@dataclass(frozen=True)
class Program:
    functions: str
    statements: str
    """The last line is an expression."""

    @property
    def snippet(self):
        return self.functions + self.statements

    @property
    def script(self):
        """As one would write it without Code Exec. Its `main` returns the value."""
        *lines, last = self.statements.split("\n")
        body = _indented("\n".join([*lines, f"return {last}"]))
        return f"@tool\nvar failing = -1\n{self.functions}func main():\n{body}\n"


def generate(seed):
    writer = _Writer(random.Random(seed))
    functions = PRELUDE + "".join(writer.function() for _ in range(3))
    return Program(functions, f"{writer.block(2, 5)}\n{writer.expression(2)}")


def _indented(code):
    """The second line of the long string is part of its text."""
    return textwrap.indent(code, "\t", lambda line: not line.startswith(("  lines", "#")))


class _Writer:
    def __init__(self, chance):
        self._chance, self._count, self._functions = chance, 0, []

    def function(self):
        name, returns = f"f{self._number()}", self._chance.choice(("", " -> int"))
        body = _indented(f"{self.block(1, 2)}\nreturn given + {self.expression(1)}")
        self._functions.append(name + "({e})")
        return f"func {name}(given: int){returns}:\n{body}\n"

    def block(self, depth, length):
        forms = SIMPLE + COMPOUND * bool(depth)
        return "\n".join(self._fill(self._chance.choice(forms), depth, 2) for _ in range(length))

    def expression(self, depth):
        if depth == 0 or self._chance.random() < 0.4:
            return f"mark({self._number()})"
        return self._fill(self._chance.choice([*EXPRESSIONS, *self._functions]), 0, depth - 1)

    def _fill(self, form, block_depth, expression_depth):
        variable = f"v{self._number()}"
        parts = {
            "e": lambda: self.expression(expression_depth),
            "b": lambda: _indented(self.block(block_depth - 1, 1)),
            "bb": lambda: _indented(parts["b"]()),
            "n": lambda: str(self._number()),
            "v": lambda: variable,
            "text": lambda: self._chance.choice(TEXTS),
        }
        return re.sub(r"\{(\w+)\}|([{}])\2", lambda found: found[2] or parts[found[1]](), form)

    def _number(self):
        self._count += 1
        return self._count
