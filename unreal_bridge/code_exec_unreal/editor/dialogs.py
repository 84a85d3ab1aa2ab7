"""Answering a click on one of our menu entries, with no need of Qt."""

import unreal

from .features import optional

REINSTALL = (
    "Run `code-exec install PROJECT` while online, or unzip a plugin that was built for this "
    "platform, and restart the editor."
)


def tell(message: str) -> None:
    unreal.log(f"Code Exec: {message}")  # where it can be copied, and outlasts the dialog
    _show(message)


@optional("Showing messages in a dialog")
def _show(message: str) -> None:
    unreal.EditorDialog.show_message("Code Exec", message, unreal.AppMsgType.OK)
