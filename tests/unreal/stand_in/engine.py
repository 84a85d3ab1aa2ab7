"""The engine's state that Python cannot see: its log, its ticks and the rule about threads."""

import functools
import io
import operator
import threading
import time
import traceback
import types

MAX_DELTA = 0.125


class Engine:
    def __init__(self):
        self.calls = 0  # into the API
        self.calls_at_work = 0  # those of ticks that did more than look round
        self.frame = 0
        self.world_time, self.ticks_world = 0.0, True
        self.start_up_seconds = self.longest_tick = 0.0
        self.command_line = ""
        self.project = self.binaries = self.python = None
        self.console = {"__name__": "__main__"}  # shared by start-up scripts and commands
        self.pre_tick, self.post_tick, self.at_shutdown, self.tickers = {}, {}, {}, {}
        self.later = []  # (frame, action)
        self.muted = set()  # log categories
        self.broken = set()  # API names that raise, as on a version that lacks them
        self.in_foreground, self.has_viewport, self.minimised = True, True, False
        self.in_command = self.saving = self.quitting = False
        self.dialogs, self.owned_windows, self.menus = [], [], {}
        self.lines = []  # what the Output Log shows
        self.log_file = None
        self._unwritten, self._log_lock = [], threading.Lock()
        self._last_tick = time.monotonic()

    def open_log(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.log_file = path.open("wb")
        self.log_file.write(b"\xef\xbb\xbf")

    def log(self, category, text, verbosity=""):
        if category not in self.muted or verbosity:
            line = "".join(f"{part}: " for part in (category, verbosity) if part) + text
            self.lines.append(line)
            self._unwritten.append(f"[2026.08.17-04.10.27:508][{self.frame % 1000:3}]{line}\r\n")

    def flush_log(self):
        with self._log_lock:
            batch = self._unwritten[:]
            del self._unwritten[: len(batch)]
            if self.log_file:
                self.log_file.write("".join(batch).encode(errors="replace"))
                self.log_file.flush()

    def after_frames(self, count, action):
        self.later.append((self.frame + count, action))

    def tick_engine(self):
        """Clicks and keys come before it, and the frame's number goes up at its very end."""
        self.world_time += 0.01 * self.ticks_world
        due = [action for frame, action in self.later if frame <= self.frame]
        self.later = [entry for entry in self.later if entry[0] > self.frame]
        for action in due:
            action()
        for handle, ticker in [*self.tickers.items()]:
            if self.guarded(ticker, 0.0) is False:
                del self.tickers[handle]
        self.tick_slate()
        self.frame += 1

    def tick_slate(self):
        now = time.monotonic()
        delta, self._last_tick = min(now - self._last_tick, MAX_DELTA), now
        if not (self.in_command or self.saving):
            calls = self.calls
            for callback in [*self.pre_tick.values(), *self.post_tick.values()]:
                self.guarded(callback, delta)
            self.calls_at_work += self.calls - calls if self.calls - calls > 10 else 0
            self.longest_tick = max(self.longest_tick, time.monotonic() - now)

    def hold_dialog(self, seconds):
        """A modal dialog or a slow task: Slate ticks, and the engine does not."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            operator.call(self.tick_slate)  # from deeper in the native stack
            time.sleep(0.005)

    def run_command(self, code, file=None):
        self.in_command = True
        if file:
            self.console["__file__"] = file
        try:
            self.guarded(lambda: exec(compile(code, file or "<string>", "exec"), self.console))
        finally:
            self.in_command = False
            self.console.pop("__file__", None)

    def guarded(self, callback, *arguments):
        try:
            return callback(*arguments)
        except BaseException:
            for line in traceback.format_exc().splitlines():
                self.log("LogPython", line, "Error")
        return None


engine = Engine()


class LogStream(io.TextIOBase):
    """What the editor puts in the place of stdout and stderr. Blank lines vanish."""

    encoding = "utf-8"

    def __init__(self, verbosity):
        self._verbosity, self._rest = verbosity, ""

    def write(self, text):
        *lines, self._rest = (self._rest + text).split("\n")
        for line in filter(None, lines):
            engine.log("LogPython", line, self._verbosity)
            engine.flush_log()
        return len(text)


def native(function, owner="unreal"):
    """Make it a call into the engine: counted, and for the main thread only."""
    name = function.__name__

    @functools.wraps(function)
    def call(*arguments, **keywords):
        if threading.current_thread() is not threading.main_thread():
            raise RuntimeError(
                f"{owner}: Attempted to access Unreal API from outside the main game thread."
            )
        if name in engine.broken:
            raise AttributeError(f"'{owner}' object has no attribute '{name}'")
        engine.calls += 1
        return function(*arguments, **keywords)

    return call


class NativeType(type):
    """The engine's types are static: Python cannot set their attributes."""

    def __setattr__(cls, name, value):
        raise TypeError(f"cannot set {name!r} attribute of immutable type {cls.__name__!r}")


class BoundMethod(functools.partial):
    """Not a Python method: it has no `__func__`, and reads its name only when asked."""

    __self__ = property(lambda self: self.args[0])
    __name__ = property(lambda self: self.func.__name__)
    __doc__ = property(lambda self: self.func.__doc__)


class _Descriptor:
    """What a type's dictionary holds. As in the engine, none is a Python function or property."""

    def __init__(self, function, owner):
        self.__wrapped__, self.__objclass__ = native(function, owner.__name__), owner
        self.__name__, self.__doc__ = function.__name__, function.__doc__


class Method(_Descriptor):
    def __get__(self, instance, owner=None):
        return self if instance is None else BoundMethod(self.__wrapped__, instance)

    def __call__(self, /, *arguments, **keywords):
        return self.__wrapped__(*arguments, **keywords)


class ClassMethod(Method):
    def __get__(self, instance, owner=None):
        return BoundMethod(self.__wrapped__, owner or type(instance))


class GetSet(_Descriptor):
    def __init__(self, member, owner):
        super().__init__(member.fget, owner)
        self._set = member.__set__

    def __get__(self, instance, owner=None):
        return self if instance is None else self.__wrapped__(instance)

    def __set__(self, instance, value):
        self._set(instance, value)


def reflected(kind):
    """Make each public method and property of the class `native`."""
    for name, member in [*vars(kind).items()]:
        if name.startswith("_"):
            continue
        if isinstance(member, types.FunctionType):
            type.__setattr__(kind, name, Method(member, kind))
        elif isinstance(member, classmethod):
            type.__setattr__(kind, name, ClassMethod(member.__func__, kind))
        elif isinstance(member, property):
            type.__setattr__(kind, name, GetSet(member, kind))
    return kind
