"""Later work in other files that needs what a reversal would take away."""

from collections.abc import Callable

from ..files import Files
from .conflicts import Obstacle, conflict, newest, object_name
from .entry import Edit, Run
from .file_plan import FilePlan
from .object_plan import ObjectPlan
from .state import EditorState


def check_file_users(
    state: EditorState,
    disk: Files,
    files: FilePlan,
    objects: ObjectPlan,
    dropped: set[str],
    runs_in: Callable[[str], list[Run]],
) -> None:
    """Refuse to empty a path that has been put to use, unless that use goes too.

    `runs_in` gives the later runs that have to do with a file.
    """
    moves = files.moves()
    moved = [path for path in moves["moved"] if files.goals[path] is None]
    since = {
        path: min((p.source["modified"] for p in files.rows[path] if p.source), default=0)
        for path in moves["removed"]
    }
    # A file keeps its time when it moves.
    since |= {path: int(min(p.run.started for p in files.rows[path]) * 1e9) for path in moved}
    kept: set[tuple[str, str]] = set()
    if not since:
        return
    edited = sorted({file for file, _ in objects.subjects} - dropped)
    for use in state.users(moves["removed"], moved, edited, min(since.values())):
        user, path = use["edit"], use["uses"]
        if use.get("isOnlySaved"):
            if user["file"] not in files.goals and (user["file"], path) not in kept:
                files.to_save.setdefault(user["file"], []).append(path)
            continue
        if user["key"]:
            stays = _stays(user, objects, dropped)
        else:
            version = None if user["file"] in files.goals else disk.present(user["file"], False)
            stays = version is not None and version["modified"] >= since[path]
        if stays:
            kept.add((user["file"], path))
            cause = _author(user, runs_in(user["file"]))
            files.refuse(path, f"{path} has been put to use in {object_name(user)}", cause)


def check_losses(
    state: EditorState,
    disk: Files,
    files: FilePlan,
    objects: ObjectPlan,
    dropped: set[str],
    runs_in: Callable[[str], list[Run]],
) -> None:
    """Refuse to give a file content that takes a value from an object, unless that goes too."""
    refused = {obstacle.conflict["file"] for obstacle in files.obstacles}
    digests = {
        path: digest
        for path, goal in files.goals.items()
        if files.presents[path] and path not in refused and goal and (digest := goal.get("digest"))
    }
    for use in state.losses([*digests], lambda path: disk.copies.read(digests[path])):
        user, path = use["edit"], use["uses"]
        if _stays(user, objects, dropped):
            what = f"{', '.join(user['new'] or ())} of {object_name(user)}"
            cause = _author(user, runs_in(user["file"]))
            files.refuse(path, f"{what}, which {path} would drop, has been set since", cause)


def check_object_users(
    state: EditorState,
    objects: ObjectPlan,
    dropped: set[str],
    runs_in: Callable[[str], list[Run]],
) -> None:
    """Give an obstacle to each object on which another file has built, unless that goes too."""
    subjects = [
        subject
        for subject in objects.subjects.values()
        if subject.passages and subject.present is not None and subject.goal != subject.present
    ]
    if not subjects:
        return
    since = min(passage.run.started for subject in subjects for passage in subject.passages)
    edits = [subject.edit_between(subject.present, subject.goal) for subject in subjects]
    for position, key, user in state.dependences(edits, int(since * 1e9)):
        if user["file"] in dropped or not objects.keeps_hanging(user, (user["file"], key)):
            continue
        subject = subjects[position]
        found = conflict(
            user["file"],
            f"{object_name(user)} has been made to depend on {object_name(subject.edit)} since",
            _author(user, runs_in(user["file"])),
            user["path"],
        )
        later: Edit = {**user, "old": user["new"], "new": user["old"]}
        subject.obstacles.append(Obstacle(found, subject.passages[-1].run, [later]))


def check_content_users(
    state: EditorState,
    disk: Files,
    files: FilePlan,
    objects: ObjectPlan,
    dropped: set[str],
    runs_in: Callable[[str], list[Run]],
) -> None:
    """Likewise for the objects that a file loses by being replaced whole."""
    hopeless = {o.conflict["file"] for o in files.obstacles if not o.conflict["canOverwrite"]}
    digests = {
        path: goal["digest"]
        for path in files.moves()["replaced"]
        if (goal := files.goals[path]) and goal["digest"]
        if files.presents[path] and path not in hopeless
    }
    if not (paths := [*digests]):
        return
    since = int(min(p.run.started for path in paths for p in files.rows[path]) * 1e9)
    found = state.dependences_on_files(paths, lambda path: disk.copies.read(digests[path]), since)
    for position, key, user in found:
        if user["file"] in dropped or not objects.keeps_hanging(user, (user["file"], key)):
            continue
        path, cause = paths[position], _author(user, runs_in(user["file"]))
        text = f"{object_name(user)} has been made to depend on a part of {path} since"
        # The editor reads the file before any object is written, so that work could not be kept.
        files.refuse(path, text, cause, can_overwrite=False)


def _stays(user: Edit, objects: ObjectPlan, dropped: set[str]) -> bool:
    """Whether the object still has any of those values after the reversal."""
    own = objects.subjects.get((user["file"], user["key"]))
    return user["file"] not in dropped and (own is None or own.keeps_any(user["new"]))


def _author(user: Edit, runs: list[Run]) -> int | None:
    def has_written(run: Run) -> bool:
        if not user["key"]:
            return any(
                e["path"] == user["file"] and not e.get("undone") for e in run.entry["files"]
            )
        return any(
            (edit["file"], edit["key"]) == (user["file"], user["key"])
            and not edit.get("undone")
            and not (edit["new"] or {}).keys().isdisjoint(user["new"] or ())
            for edit in run.entry["edits"]
        )

    return newest(runs, has_written)
