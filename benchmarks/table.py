"""What every benchmark shares: taking a median, and one row of the table."""

import statistics
import time
from dataclasses import dataclass


def line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def header(*names):
    return f"{line(*names)}\n|{'---|' * len(names)}"


HEADER = header("Path", "Measured", "Reference", "Ratio", "Target", "Met")


@dataclass(frozen=True)
class Row:
    """`at_most` bounds the measured figure itself, `ratio_at_most` its ratio to the reference."""

    path: str
    measured: float
    unit: str = "ms"
    reference: float | None = None
    reference_name: str = ""
    at_most: float | None = None
    ratio_at_most: float | None = None

    def __str__(self):
        reference = ratio = target = met = ""
        if self.reference is not None:
            reference = f"{self.reference_name}: {figure(self.reference)} {self.unit}"
        if self.reference:
            ratio = f"{figure(self.measured / self.reference)}x"
        limit = self.at_most
        if limit is not None:
            target = f"{figure(limit)} {self.unit}"
        if self.ratio_at_most is not None:
            limit, target = self.ratio_at_most * self.reference, f"{self.ratio_at_most:.3g}x"
        if limit is not None:
            met = "yes" if self.measured <= limit else "**no**"
        return line(
            self.path, f"{figure(self.measured)} {self.unit}", reference, ratio, target, met
        )


def medians_ms(*actions, rounds, warm_up=3):
    """Time the actions in turn, so that a busy moment costs them all alike."""
    samples = [[] for _ in actions]
    for _ in range(warm_up + rounds):
        for action, times in zip(actions, samples, strict=True):
            start = time.perf_counter()
            action()
            times.append((time.perf_counter() - start) * 1000)
    return [statistics.median(times[warm_up:]) for times in samples]


def figure(number):
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
