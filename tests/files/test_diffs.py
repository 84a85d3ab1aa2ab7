import random
import shutil
import subprocess
import time

import pytest

from tests.files.disk import fill, recorded


def edit_of(files, project, name, old, new):
    fill(project, {name: old})
    with recorded(files) as edits:
        fill(project, {name: new})
    return edits[name]


@pytest.mark.skipif(not shutil.which("git"), reason="git is missing.")
def test_git_can_apply_a_diff(files, project):
    dice = random.Random(1)
    for length in (0, 1, 5, 299, 300, 301, 2000, 20_000) * 3:
        old = [f"line {dice.randrange(length)}\n" for _ in range(length)]
        new = [*old]
        for _ in range(dice.randint(1, 9)):
            at = dice.randint(0, len(new))
            new[at : at + dice.randrange(4)] = [f"new {dice.random()}\n"] * dice.randint(1, 30)
        old, new = "".join(old), "".join(new)[: dice.choice([None, -1])]
        diff = files.diff(edit_of(files, project, "a.txt", old, new), for_agent=True)
        command = ["git", "apply", "--reverse", "--unidiff-zero"]
        subprocess.run(command, input=diff, text=True, cwd=project, check=True)
        assert (project / "a.txt").read_text() == old


def test_a_diff_is_bounded_in_size_and_time(files, project):
    dice = random.Random(1)
    old, new = ("\n".join(dice.choices("abc", k=500_000)) for _ in range(2))
    edit, started = edit_of(files, project, "a.txt", old, new), time.process_time()
    diff = files.diff(edit, for_agent=False)
    assert time.process_time() - started < 2
    assert len(diff) < 21_000
    assert diff.endswith("is left out)\n")


def test_only_text_has_a_diff(files, project):
    assert files.diff(edit_of(files, project, "a.dat", "a\0b", "text"), for_agent=False) is None


@pytest.mark.parametrize("rules_in", ["a repository", ".gitignore", ".p4ignore"])
def test_an_agent_gets_no_diff_of_an_ignored_file(files, project, rules_in):
    if rules_in == "a repository":
        subprocess.run(["git", "init", "-q", project], check=True)
    name = ".p4ignore" if rules_in == ".p4ignore" else ".gitignore"
    fill(project, {name: "# keys\n*.env\n/private/\n**/deep/key\n", f"sub/{name}": "token\n"})
    hidden = ["a.env", "sub/b.env", "private/x/y", "sub/deep/key", "sub/more/token"]
    for path in [*hidden, "token", "sub/private/x", "env", ":odd *.txt"]:
        edit = edit_of(files, project, path, "old\n", "secret\n")
        assert (files.diff(edit, for_agent=True) is None) == (path in hidden), path
        assert "+secret" in files.diff(edit, for_agent=False)
