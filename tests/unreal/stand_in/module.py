"""The `unreal` module itself."""

import types

from . import actors, functions, libraries, objects, values
from .engine import engine


def make_unreal():
    unreal = types.ModuleType("unreal")
    for part in (values, objects, actors, libraries, functions):
        kind = types.FunctionType if part is functions else type
        for name, member in vars(part).items():
            if isinstance(member, kind) and member.__module__ == part.__name__ and name[0] != "_":
                setattr(unreal, name, member)
    return unreal


def add_ticker(unreal):
    """Only 5.7 and newer have it, and the API stub is of 5.6."""

    def register_ticker_callback(callable, delay=0.0):
        engine.tickers[handle := object()] = callable
        return handle

    unreal.register_ticker_callback = register_ticker_callback
    unreal.unregister_ticker_callback = engine.tickers.pop
