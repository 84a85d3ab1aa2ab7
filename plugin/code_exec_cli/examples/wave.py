"""Return numbers, which the panel plots."""

points: int = 200
damping: float = 0.015

[math.sin(n / 8) * math.exp(-n * damping) for n in range(points)]
