"""The changes that make a module of a snippet, made on its syntax tree so that lines stay true."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator
from typing import Any

# No author can write these names, so they collide with nothing. Listings skip the `_`.
RESULT = "<result>"
_RETURNING = "_<returning>"  # An empty tuple, or one with the value that is on its way out.
_OVERRIDDEN = "_<overridden>"

_SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_MAY_LEAD_TO_TRY = ast.Try, ast.While, ast.If, ast.Global, ast.Nonlocal
_LOOPS = ast.For, ast.AsyncFor, ast.While


def keep_last_expression(tree: ast.Module) -> None:
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = _assign(RESULT, last.value, last)


def allow_return(tree: ast.Module) -> None:
    """Turn each top-level `return` into `break`s out of a loop around the rest of the snippet.

    An exception would be caught by a bare `except` and seen by `__exit__`. A function around the
    snippet would change what `import *`, annotations and `locals()` do.
    """
    for index, statement in enumerate(tree.body):
        if _returns(statement):
            body = [*_break_on_return(tree.body[index:], False), ast.Break(**_at(statement))]
            loop = ast.While(_constant(True, statement), body, [], **_at(statement))
            target = ast.Name(RESULT, ast.Store(), **_at(statement))
            returned = _load(_RETURNING, statement)
            deliver = ast.For(target, returned, [ast.Pass(**_at(statement))], [], **_at(statement))
            tree.body[index:] = _set_returning(statement), loop, deliver
            return


def prefer_parameters(tree: ast.Module, names: Collection[str]) -> None:
    """Skip a parameter's top-level assignment, if that is the first thing done with the name."""
    waiting = set(names)
    for statement in _top_level(tree.body):
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            if statement.value is None:
                continue
            waiting -= {name.id for name in _names(statement, ast.Load)}
            first = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            stored = _names(statement, ast.Store)
            overridden = [name for name in stored if name.id in waiting]
            waiting -= {name.id for name in stored}
            if overridden == stored == [first]:
                statement.value = _load(stored[0].id, statement)
            else:
                for name in overridden:
                    name.id = _OVERRIDDEN
        else:
            waiting -= {name.id for name in _names(statement, ast.expr_context)}


def loops_can_hide(source: str) -> bool:
    """CPython 3.10 keeps the GIL and ignores signals in a loop that jumps straight to a `try`."""
    return sys.version_info < (3, 11) and "while" in source and "try" in source


def expose_loops(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.While) and isinstance(node.body[0], _MAY_LEAD_TO_TRY):
            nothing = _constant(None, node)
            test = ast.Compare(nothing, [ast.Is()], [nothing], **_at(node))
            node.body.insert(0, ast.Expr(test, **_at(node)))


def blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """Yield the blocks of a compound statement that run in the same scope as it does."""
    if not isinstance(statement, _SCOPES):
        parts = statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())
        for part in parts:
            for field in ("body", "orelse", "finalbody"):
                if block := getattr(part, field, None):
                    yield block


def _returns(statement: ast.stmt) -> bool:
    inner = (child for block in blocks(statement) for child in block)
    return isinstance(statement, ast.Return) or any(map(_returns, inner))


def _break_on_return(body: list[ast.stmt], in_loop: bool) -> list[ast.stmt]:
    rewritten: list[ast.stmt] = []
    for statement in body:
        leave = ast.Break(**_at(statement))
        if isinstance(statement, ast.Return):
            value = statement.value or _constant(None, statement)
            rewritten += _set_returning(statement, value), leave
            continue
        if isinstance(statement, (ast.Break, ast.Continue)) and not in_loop:
            word = type(statement).__name__.lower()
            place = None, statement.lineno, statement.col_offset + 1, None
            raise SyntaxError(f"{word!r} outside loop", place)
        rewritten.append(statement)
        returns = _returns(statement)
        loop_body = statement.body if isinstance(statement, _LOOPS) else None
        for block in blocks(statement):
            block[:] = _break_on_return(block, in_loop or block is loop_body)
        if returns and loop_body:
            rewritten.append(ast.If(_load(_RETURNING, statement), [leave], [], **_at(statement)))
        elif returns:
            _let_cleanup_cancel_return(statement)
            rewritten.append(_set_returning(statement))
    return rewritten


def _let_cleanup_cancel_return(statement: ast.stmt) -> None:
    """A `return` is called off if a `finally` or an `__exit__` that it passes raises or jumps."""
    for handler in getattr(statement, "handlers", ()):
        handler.body.insert(0, _set_returning(handler.body[0]))
    if block := getattr(statement, "finalbody", None):
        first, aside = block[0], f"_<returning {statement.lineno}>"
        block[:0] = _assign(aside, _load(_RETURNING, first), first), _set_returning(first)
        block.append(_assign(_RETURNING, _load(aside, block[-1]), block[-1]))


def _set_returning(place: ast.stmt, *value: ast.expr) -> ast.stmt:
    return _assign(_RETURNING, ast.Tuple([*value], ast.Load(), **_at(place)), place)


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Scripts keep their settings under `if __name__ == "__main__":` too."""
    for statement in body:
        if isinstance(statement, ast.If) and _is_main_test(statement.test):
            yield from statement.body
        else:
            yield statement


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _names(statement: ast.AST, context: type[ast.expr_context]) -> list[ast.Name]:
    """Return the global names that the statement itself uses."""
    found = []
    queue: list[tuple[ast.AST, frozenset[str]]] = [(statement, frozenset())]
    for node, local in queue:
        if isinstance(node, ast.Name) and isinstance(node.ctx, context) and node.id not in local:
            found.append(node)
        for loop in getattr(node, "generators", ()):
            local |= {name.id for name in _names(loop.target, ast.Store)}
        if not isinstance(node, (ast.Lambda, *_SCOPES)):
            queue += ((child, local) for child in ast.iter_child_nodes(node))
    return found


def _load(name: str, place: ast.stmt) -> ast.expr:
    return ast.Name(name, ast.Load(), **_at(place))


def _assign(name: str, value: ast.expr, place: ast.stmt) -> ast.stmt:
    at = _at(place)
    return ast.Assign([ast.Name(name, ast.Store(), **at)], value, **at)


def _constant(value: bool | None, place: ast.stmt) -> ast.expr:
    return ast.Constant(value, **_at(place))


def _at(node: ast.stmt) -> dict[str, Any]:
    return {"lineno": node.lineno, "col_offset": node.col_offset}
