"""A history of 100,000 runs, beside one of 10,000."""

import contextlib
import random
from functools import partial

from code_exec_service.history import rows, schema, search
from code_exec_service.project import local_folder
from tests.agent import connect_agent
from tests.support import cli

from .sandbox import builtin_host, scratch_folder
from .table import Row, medians_ms

RUNS = 100_000
THINGS = "rock tree light door wall lamp crate fence bridge tower camera trigger 岩石 树木"
VERBS = "spawn move rotate scale rename align scatter select audit snap"
SEARCHES = {
    "a word in every run": "actor",
    "a phrase in one run of 140": "scatter the bridge",
    "the oldest run alone": "Marker_0 ",
    "no run, though half have all its letters": "editor.snap=true",
    "two characters, in many runs": "岩石",
    "two characters, in none": "zq",
}


def measure():
    tenth = _figures(RUNS // 10)
    for (name, unit, at_most), measured in _figures(RUNS).items():
        yield Row(name, measured, unit, tenth[name, unit, at_most], "a tenth", at_most)


def _figures(runs):
    with scratch_folder() as folder:
        file = fill_history(folder / "project", runs)
        with builtin_host(folder / "project") as host, connect_agent(host.project) as agent:
            page = partial(host.agent.call, "history", limit=50)
            paths = {("the newest page", 50): page}
            for name, text in SEARCHES.items():
                paths[f"search: {name}", 50] = partial(page, search=text)
            paths |= {
                ("the newest page, MCP", None): partial(agent.call, action="get_history", limit=50),
                ("a phrase, CLI", None): partial(cli, "history", "--search", "scatter the bridge"),
                ("`1 + 1`; in the full one, each run evicts one", None): partial(
                    host.execute, "1+1"
                ),
            }
            figures = {
                (name, "ms", at_most): medians_ms(action, rounds=15)[0]
                for (name, at_most), action in paths.items()
            }
        name = "the file, with snippets of about 500 characters"
        return figures | {(name, "MB", None): file.stat().st_size / 1e6}


def fill_history(project, runs=RUNS):
    """Written with the service's own row functions, in one transaction. Returns the file."""
    with builtin_host(project) as host:
        template = host.execute("print('placed')\n[1, 2, 3]")
        host.designer().call("erase", all=True)
    file, chance = local_folder(project) / "history.sqlite", random.Random(1)
    things, verbs = THINGS.split(), VERBS.split()
    with contextlib.closing(schema.connect(file)) as database, schema.transaction(database):
        for number in range(runs):
            lines = [f"Marker_{number} = {chance.random():.4f}"] + [
                f"{chance.choice(things)}_{chance.randrange(999)} = "
                f"editor.{chance.choice(verbs)}_actor({chance.uniform(-9e3, 9e3):.1f}, snap=True)"
                for _ in range(chance.randrange(2, 17))
            ]
            purpose = f"{chance.choice(verbs)} the {chance.choice(things)}"
            fields = {"id": f"run {number}", "code": "\n".join(lines), "purpose": purpose}
            rows.insert(database, template | fields, "an earlier editor")
        search.index_some(database, runs)
    return file
