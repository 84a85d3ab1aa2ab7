"""Roslyn, driven from Python. These modules can be imported only once the runtime is loaded."""
