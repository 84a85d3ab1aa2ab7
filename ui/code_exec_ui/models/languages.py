"""What the panel knows of each language's spelling."""

from typing import NamedTuple

from code_exec.sources import has_suffix

# One that is still open ends with its line, or each quote in it would start the search anew.
_QUOTED = r'"(?>(?:[^"\\\n]|\\.)*)"?' r"|'(?>(?:[^'\\\n]|\\.)*)'?"
_TRIPLE_QUOTED = r'"""(?:[^\\]|\\.)*?(?:"""|\Z)' r"|'''(?:[^\\]|\\.)*?(?:'''|\Z)"


class Syntax(NamedTuple):
    label: str
    suffix: str
    indent: str
    opens_block: str
    comment: str
    comments: str  # this and the next two are patterns
    strings: str
    constant: str  # up to its value
    declaration: str
    types: dict[type, str]  # as written in a declaration
    booleans: tuple[str, str]


SYNTAX = {
    "python": Syntax(
        label="Python",
        suffix=".py",
        indent="    ",
        opens_block=":([{",
        comment="#",
        comments=r"#[^\n]*",
        strings=rf"(?:\b[a-zA-Z]{{1,2}})?(?:{_TRIPLE_QUOTED}|{_QUOTED})",
        constant=r"(?P<name>\w+) *: *(?P<type>\w+) *=",
        declaration="{name}: {type} = {value}",
        types={int: "int", float: "float", str: "str", bool: "bool"},
        booleans=("False", "True"),
    ),
    "gdscript": Syntax(
        label="GDScript",
        suffix=".gd",
        indent="\t",
        opens_block=":([{",
        comment="#",
        comments=r"#[^\n]*",
        strings=rf"(?:\br|[&^$]|(?<![\w\")\]])%)?(?:{_TRIPLE_QUOTED}|{_QUOTED})",
        constant=r"(?:var|const) +(?P<name>\w+) *: *(?P<type>\w*) *=",
        declaration="const {name}: {type} = {value}",
        types={int: "int", float: "float", str: "String", bool: "bool"},
        booleans=("false", "true"),
    ),
    "csharp": Syntax(
        label="C#",
        suffix=".cs",
        indent="    ",
        opens_block="([{",
        comment="//",
        comments=r"//[^\n]*|/\*.*?(?:\*/|\Z)",
        strings=rf'\$*""".*?(?:"""|\Z)|(?:\$@|@\$?)"(?:[^"]|"")*"|\$?(?:{_QUOTED})',
        constant=r"(?:const +)?(?P<type>\w+) +(?P<name>\w+) *=",
        declaration="{type} {name} = {value};",
        types={int: "int", float: "double", str: "string", bool: "bool"},
        booleans=("false", "true"),
    ),
}


def language_of(file_name: str) -> str | None:
    return next((key for key, each in SYNTAX.items() if has_suffix(file_name, each.suffix)), None)
