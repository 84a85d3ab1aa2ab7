"""A history of 100,000 runs, read through the client."""

import contextlib
import random

from code_exec_service.history import rows, schema, search
from code_exec_service.project import local_folder

from .sandbox import builtin_host, scratch_folder
from .table import Row, medians_ms

RUNS = 100_000
THINGS = [
    "rock",
    "tree",
    "light",
    "door",
    "wall",
    "lamp",
    "crate",
    "fence",
    "bridge",
    "tower",
    "camera",
    "trigger",
    "岩石",
    "树木",
]
VERBS = [
    "spawn",
    "move",
    "rotate",
    "scale",
    "rename",
    "align",
    "scatter",
    "select",
    "audit",
    "snap",
]
SEARCHES = {
    "a word in every run": "actor",
    "a phrase in one run of 140": "scatter the bridge",
    "the oldest run alone": "Marker_0 ",
    "no run, though half have all its letters": "editor.snap=true",
    "two characters, in many runs": "岩石",
    "two characters, in none": "zq",
}


def measure():
    with scratch_folder() as folder:
        file = fill_history(folder / "project")
        with builtin_host(folder / "project") as host:

            def page(**query):
                return medians_ms(lambda: host.agent.call("history", limit=50, **query), rounds=9)[
                    0
                ]

            yield Row("the newest page", page(), at_most=50)
            for name, text in SEARCHES.items():
                yield Row(f"search: {name}", page(search=text), at_most=50)
            (full,) = medians_ms(lambda: host.execute("1 + 1"), rounds=300)
            yield Row("`1 + 1`, each run evicting one", full)
            yield Row(
                "the file, with snippets of about 500 characters", file.stat().st_size / 1e6, "MB"
            )


def fill_history(project):
    """Written with the service's own row functions, in one transaction. Returns the file."""
    with builtin_host(project) as host:
        template = host.execute("print('placed')\n[1, 2, 3]")
        host.designer().call("erase", all=True)
    file, chance = local_folder(project) / "history.sqlite", random.Random(1)
    with contextlib.closing(schema.connect(file)) as database, schema.transaction(database):
        for number in range(RUNS):
            lines = [f"Marker_{number} = {chance.random():.4f}"] + [
                f"{chance.choice(THINGS)}_{chance.randrange(999)} = "
                f"editor.{chance.choice(VERBS)}_actor({chance.uniform(-9e3, 9e3):.1f}, snap=True)"
                for _ in range(chance.randrange(2, 17))
            ]
            purpose = f"{chance.choice(VERBS)} the {chance.choice(THINGS)}"
            fields = {"id": f"run {number}", "code": "\n".join(lines), "purpose": purpose}
            rows.insert(database, template | fields, "an earlier editor")
        search.index_some(database, RUNS)
    return file
