"""Return a list of records, which the panel shows as a table."""

count: int = 12

[{"number": n, "square": n * n, "root": round(math.sqrt(n), 3)} for n in range(1, count + 1)]
