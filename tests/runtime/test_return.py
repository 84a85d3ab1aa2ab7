"""A top-level `return` does just what it does in a function."""

import random
from contextlib import suppress
from textwrap import indent

import code_exec

from .isolation import isolated

PRELUDE = """\
class Fails:
    def __enter__(self): pass
    def __exit__(self, *exception): raise KeyError
"""
COMPOUNDS = [
    ["for _ in range(2):"],
    ["for _ in range(2):", "else:"],
    ["if len(seen) % 2:", "else:"],
    ["try:", "finally:"],
    ["try:", "finally:"],
    ["try:", "except KeyError:"],
    ["try:", "except KeyError:", "else:", "finally:"],
    ["with suppress(KeyError):"],
    ["with suppress(KeyError), Fails():"],
    ["with Fails():"],
]


def block(chance, depth, in_loop):
    lines = []
    for _ in range(chance.randint(1, 2)):
        number = chance.randrange(1000)
        lines.append(f"seen.append({number})")
        if depth and chance.random() < 0.7:
            for header in chance.choice(COMPOUNDS):
                body = block(chance, depth - 1, in_loop or header.startswith("for"))
                lines += header, indent(body, " ")
        else:
            jumps = ["break", "continue"] * in_loop
            lines.append(
                chance.choice([f"return {number}"] * 2 + ["raise KeyError", "pass", *jumps])
            )
    return "\n".join(lines)


@isolated(threads=["main"])
def test_random_snippets_end_as_functions_do():
    chance = random.Random(3)
    for _ in range(150):
        code = PRELUDE + block(chance, 3, False)
        names = {"seen": [], "suppress": suppress}
        exec(f"def f():\n{indent(code, ' ')}\n return 'end'", names)
        expected = "KeyError"
        with suppress(KeyError):
            expected = str(names["f"]())
        seen = []
        response = code_exec.run(f"{code}\n'end'", parameters={"seen": seen, "suppress": suppress})
        assert (response["value"] or response["error"][:8], seen) == (expected, names["seen"]), code
