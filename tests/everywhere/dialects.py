"""The same few statements in each language. A phrase takes its blanks with `%`."""

import json
from dataclasses import dataclass


def quoted(text):
    """A string literal that all three languages read alike."""
    return json.dumps(str(text), ensure_ascii=False)


@dataclass(frozen=True)
class Dialect:
    language: str
    suffix: str
    say: str  # expression
    declare: str  # name, expression
    repeat: str  # count, a statement that may use `i`
    function: str  # name, an expression of the whole number `n`
    append_line: str  # file, text
    make_folder: str  # path
    until_file: str  # file, a statement
    nap: str
    next_frame: str
    await_forever: str  # on its line 2, and prints "finally" where the language has that
    spin: str
    fail: str  # at run time, on its line 2
    numbers: str  # count
    length: str  # text
    nan_and_largest: str
    escape_code: str  # the literal of ESC [ 1 m

    def mark(self, file, name):
        """Leave the name in the file, which must exist, each time this runs."""
        return self.append_line % (quoted(file), quoted(name))

    def hold(self, gate):
        """Go on, frame after frame, until the test opens the gate."""
        return self._at(gate, self.next_frame)

    def block(self, gate):
        """Keep the main thread until the test opens the gate."""
        return self._at(gate, self.nap)

    def _at(self, gate, meanwhile):
        enter = self.make_folder % quoted(gate.entered)
        return f"{enter}\n{self.until_file % (quoted(gate.opened), meanwhile)}"


PYTHON = Dialect(
    "python",
    ".py",
    say="print(%s)",
    declare="%s = %s",
    repeat="for i in range(%d): %s",
    function="def %s(n): return %s",
    append_line="with open(%s, 'a') as marks: print(%s, file=marks)",
    make_folder="os.mkdir(%s)",
    until_file="while not os.path.exists(%s): %s",
    nap="time.sleep(0.01)",
    next_frame="await next_frame()",
    await_forever="try:\n    await asyncio.Event().wait()\nfinally:\n    print('finally')",
    spin="while True: pass",
    fail="nothing = None\nnothing.name",
    numbers="[*range(%d)]",
    length="len(%s)",
    nan_and_largest='{"a": float("nan"), "id": 2**63 - 1}',
    escape_code=r'"\x1b[1m"',
)
GDSCRIPT = Dialect(
    "gdscript",
    ".gd",
    say="print(%s)",
    declare="var %s = %s",
    repeat="for i in %d: %s",
    function="func %s(n): return %s",
    append_line=(
        "var marks = FileAccess.open(%s, FileAccess.READ_WRITE); marks.seek_end(); "
        "marks.store_line(%s); marks.close()"
    ),
    make_folder="DirAccess.make_dir_absolute(%s)",
    until_file="while not FileAccess.file_exists(%s): %s",
    nap="OS.delay_msec(10)",
    next_frame="await next_frame()",
    await_forever="signal never\nawait never",
    spin="while true: pass",
    fail="var nothing = null\nnothing.get_name()",
    numbers="range(%d)",
    length="%s.length()",
    nan_and_largest='{"a": NAN, "id": 9223372036854775807}',
    escape_code=r'"\u001b[1m"',
)
CSHARP = Dialect(
    "csharp",
    ".cs",
    say="Console.WriteLine(%s);",
    declare="var %s = %s;",
    repeat="for (int i = 0; i < %d; i++) %s",
    function="int %s(int n) => %s;",
    append_line='File.AppendAllText(%s, %s + "\\n");',
    make_folder="Directory.CreateDirectory(%s);",
    until_file="while (!File.Exists(%s)) %s",
    nap="Thread.Sleep(10);",
    next_frame="await NextFrame();",
    await_forever='try {\nawait Task.Delay(-1);\n} finally { Console.WriteLine("finally"); }',
    spin="while (true) { }",
    fail="string nothing = null;\nnothing.Trim();",
    numbers="Enumerable.Range(0, %d).ToList()",
    length="%s.Count(unit => !char.IsLowSurrogate(unit))",
    nan_and_largest="new { a = double.NaN, id = long.MaxValue }",
    escape_code=r'"\u001b[1m"',
)
