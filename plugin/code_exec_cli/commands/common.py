"""The options that editor commands share, and how a refusal ends a command."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import click

from code_exec_service.client import Client
from code_exec_service.discovery import NoEditor, find_editor
from code_exec_service.rpc import CallError

from ..output import print_json, print_note

AUTHOR = "CLI"
FAILED, BAD_REQUEST, NO_EDITOR = 1, 2, 3

editor_option = click.option(
    "--editor",
    metavar="NAME|PATH",
    help="The editor to use, if not the one whose project holds this folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


class Target(NamedTuple):
    """The editor that the command line names, and the form of the output."""

    editor: str | None
    wait_seconds: float
    as_json: bool

    def connect(self, **options: Any) -> Client:
        return Client(find_editor(self.editor, self.wait_seconds), AUTHOR, **options)


def editor_command(function: Callable[..., int | None]) -> Callable[..., None]:
    """The function takes a Target first, and returns its exit status."""

    @editor_option
    @click.option(
        "--wait",
        type=click.FloatRange(min=0),
        default=0,
        metavar="SECONDS",
        help="Wait this long for an editor that is still starting.",
    )
    @json_option
    @functools.wraps(function)
    def command(editor: str | None, wait: float, as_json: bool, **arguments: Any) -> None:
        with refusals_end_the_command(as_json):
            sys.exit(function(Target(editor, wait, as_json), **arguments))

    return command


def exit_status(error_kind: str) -> int:
    return {"None": 0, "InvalidRequest": BAD_REQUEST}.get(error_kind, FAILED)


@contextlib.contextmanager
def refusals_end_the_command(as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)
    except Exception as error:
        kind: Any = "NotAvailable" if isinstance(error, OSError) else getattr(error, "kind", None)
        if kind is None:
            raise
        if as_json:
            print_refusal(kind, str(error))
        else:
            print_note(str(error))
        sys.exit(NO_EDITOR if isinstance(error, NoEditor) else exit_status(kind))


def print_refusal(kind: Any, message: str) -> None:
    """In the shape of a record, for a request that never became a run."""
    from code_exec.contract import failure

    print_json({**failure(kind, message), "index": None, "state": None})


def bad_request(message: str) -> CallError:
    return CallError("InvalidRequest", message)
