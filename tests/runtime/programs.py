"""Random Python programs that end, and the forms in which people paste and save them."""

import itertools
import random
import re

MARK = "MARK"
PRELUDE = """\
import asyncio, contextlib, dataclasses, functools
n = 1
size: int  # Python 3.10 overlooks an annotation that only a `match` holds.
def note(value):
    global n
    n = (n * 7 + value) % 97
    print(n, end=" " if n % 3 else "\\n")
    return n
class Door:
    def __init__(self, fails): self.fails = fails
    def __enter__(self): return note(1)
    def __exit__(self, kind, *rest):
        note(2 if kind else 3)
        if self.fails: raise KeyError
    async def __aenter__(self): return self.__enter__()
    async def __aexit__(self, *error): self.__exit__(*error)
async def ticks():
    for tick in range(2): yield await asyncio.sleep(0, tick)
"""
# `E` is an integer expression, a line `S` is a block, and `#` after a letter makes a name unique.
# The blocks `L` are a loop's, `F` a function's, `A` an async function's and `C` a class's.
EXPRESSIONS = [
    "note(E)",
    "(E + E)",
    "(\nE  # else:\n* E\n)",
    "(E if E % 2 else E)",
    "(lambda v#=E: v# + n)()",
    "sum(v# * w# for v# in [E, 2] for w# in range(v# % 3))",
    "len({v# % 2: note(v#) for v# in (E, E) if v#})",
    "sorted([E, 5], key=note)[0]",
    "len(f'🌲{n:>{3}}\u2028\x85\f')",
    'len("""\nreturn 1\nn\n""")',
    "(E \\\n- 1)",
]
AWAITING_EXPRESSIONS = ["(await asyncio.sleep(0, E))"]
STATEMENTS = [
    "note(E)",
    "v# = E; note(v#)",
    "v#: int = E",
    "print(E, [E])",
    "# return\n\nnote(E)  # finally",
    "if E % 2:\n S\nelif E % 2:\n S\nelse:\n S",
    "for i# in range(2):\n L",
    "for i# in (E, E):\n L\nelse:\n S",
    "i# = 0\nwhile (i# := i# + 1) < 3:\n L",
    "i# = [1, 2]\nwhile i#:\n try: i#.pop()\n finally:\n  L\nelse:\n S",
    "try:\n S\nfinally:\n S",
    "try:\n S\nexcept KeyError:\n S",
    "try:\n S\nexcept KeyError as e#:\n S\nelse:\n S\nfinally:\n S",
    "with contextlib.suppress(KeyError):\n S",
    "with contextlib.suppress(KeyError), Door(E % 2):\n S",
    "with Door(E % 4 == 0) as v#:\n S",
    "match E % 3:\n case 0:\n  S\n case v# if v# > 1:\n  S",
    "def f#(a, *, b=2):\n F\n return a + b\nprint(f#(E))",
    "@functools.cache\ndef f#():\n F\nf#(); f#()",
    "def g#():\n yield 1\n F\n yield from (2, 3)\nfor i# in g#():\n L",
    "@dataclasses.dataclass\nclass K#:\n size: int = 2\n C\n def m(self):\n  F\nprint(K#().m())",
]
AWAITING_STATEMENTS = [
    "async def f#():\n A\nprint(await f#())",
    "async with Door(False):\n S",
    "async for i# in ticks():\n L",
]
ENDINGS = ["[n, E]", "E", "(n,\nE\n)", "note(1); E", "E;", "E  # done\n\n# really\n"]
_SCOPES = {"F": {"return"}, "A": {"return", "await"}, "C": set()}


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self._numbers = itertools.count()

    def program(self, abilities):
        """Return statements and a last line. `abilities` are of `return` and `await`.

        One statement is MARK, which may not be reached.
        """
        body = "\n".join(self._block(3, abilities) for _ in range(2))
        mark = self.chance.choice(list(re.finditer(MARK, body)))
        before, after = body[: mark.start()], body[mark.end() :]
        body = before.replace(MARK, "pass") + MARK + after.replace(MARK, "pass")
        return PRELUDE + body, self._fill(self.chance.choice(ENDINGS), abilities)

    def as_pasted(self, code):
        """Return the code with some margin and some line ends."""
        chance = self.chance
        margin = chance.choice(["", "", "  ", "\t", " " * 8])
        line_end = chance.choice(["\n", "\n", "\r\n", "\r", "\u2029"])
        return chance.choice(["", "\ufeff"]) + margin + code.replace("\n", line_end + margin)

    def mistyped(self, code):
        """Drop a few words, or put others of the program's in their place."""
        words = re.findall(r"\w+|\s+|.", code)
        for _ in range(self.chance.randint(1, 3)):
            other = self.chance.choice(["", self.chance.choice(words)])
            words[self.chance.randrange(len(words))] = other
        return "".join(words)

    def _block(self, depth, abilities):
        chance, lines = self.chance, [MARK, "note(5)"]
        for _ in range(chance.randint(1, 2) if depth else 0):
            form = chance.choice(STATEMENTS + AWAITING_STATEMENTS * ("await" in abilities))
            for line in self._named(form).split("\n"):
                if (hole := line.strip()) in ("S", "L", *_SCOPES):
                    inner = _SCOPES.get(hole, abilities | {"loop"} if hole == "L" else abilities)
                    lines += (
                        line[:-1] + more for more in self._block(depth - 1, inner).split("\n")
                    )
                else:
                    lines.append(self._fill(line, abilities))
        jumps = ["raise KeyError", *["break", "continue"] * ("loop" in abilities)]
        jumps += ["return E", "return E", "return"] * ("return" in abilities)
        if chance.random() < (0.1 if depth == 3 else 0.35):
            jump = chance.choice(jumps)
            lines.append(self._fill(chance.choice([jump, f"if n % 2: {jump}"]), abilities))
        return "\n".join(lines)

    def _fill(self, text, abilities, depth=2):
        forms = EXPRESSIONS + AWAITING_EXPRESSIONS * ("await" in abilities)

        def expression(_):
            if self.chance.random() > depth / 3:
                return self.chance.choice(["n", "3", "8"])
            return self._fill(self._named(self.chance.choice(forms)), abilities, depth - 1)

        return re.sub(r"\bE\b", expression, text)

    def _named(self, form):
        return re.sub(r"(?<=\w)#", str(next(self._numbers)), form)
