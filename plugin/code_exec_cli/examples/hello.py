"""Print a line and return a value. The last expression is the result."""

name: str = "world"

print(f"Hello, {name}!")
6 * 7
