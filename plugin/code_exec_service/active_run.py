"""A run as its host and its language see it."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from code_exec.logs import LogBuffer
from code_exec.request import Request

from .records import Image, Progress, preview

MAX_IMAGES = 4
MAX_IMAGE_BYTES = 6 << 20

Effect = Literal["overwrite", "remove", "amend"]
"""To `remove` a folder takes all that is in it. To `amend`, as by appending, destroys nothing."""


class BeforeWrite(Protocol):
    def __call__(
        self, path: str, destination: str | None = None, /, *, effect: Effect = "overwrite"
    ) -> None:
        """Any thread: this absolute path is about to be written, removed, or moved.

        What would be lost is copied first. If it cannot be, this raises Refusal("Blocked").
        """


@dataclass
class ActiveRun:
    id: str
    index: int | None
    title: str
    author: str
    by_designer: bool
    language: str
    request: Request
    rollback: bool
    game: bool
    logs: LogBuffer
    stop: Callable[[], None]  # from any thread
    notes: list[str] = field(default_factory=list)  # sentences that the reply carries
    images: list[Image] = field(default_factory=list)
    latest_progress: Progress | None = None
    safety_checks: bool = True
    before_write: BeforeWrite = field(default=lambda *paths, **how: None)
    goes_on_by_itself: bool = False  # it awaits, and its stretches no longer tell when it works
    blocked: str | None = None  # why a write was refused; the run then ends as `Blocked`

    def progress(self, done: float, total: float, message: str = "") -> None:
        """Tell whoever watches the run how far it is."""
        if not (math.isfinite(done) and math.isfinite(total)):
            raise ValueError("progress() takes finite numbers")
        text = preview(str(message), 200).encode(errors="replace").decode()
        self.latest_progress = {"done": float(done), "total": float(total), "message": text}

    def attach_image(self, data: bytes, mime_type: str = "image/png") -> str:
        """Add a picture to the reply, and return the text that stands for it as a value."""
        if len(self.images) >= MAX_IMAGES:
            raise ValueError(f"A run can take {MAX_IMAGES} screenshots at most.")
        if len(data) > MAX_IMAGE_BYTES:
            raise ValueError(f"The screenshot is over the limit of {MAX_IMAGE_BYTES >> 20} MB.")
        self.images.append({"mimeType": mime_type, "data": base64.b64encode(data).decode()})
        return f"<screenshot {len(self.images)}>"
