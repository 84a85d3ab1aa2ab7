"""The guards on calls that block, or that start a thread, a timer or a process."""

from collections.abc import Callable

from . import roslyn
from .edits import Edits
from .roslyn import GUARD, Model, Node, Symbol, kind
from .stand_ins import TASK, StandIns

_TASKS = (TASK, "System.Threading.Tasks.ValueTask")
_THREAD = "System.Threading.Thread"
_PROCESS = "System.Diagnostics.Process"
_QUEUE = "System.Collections.Concurrent.BlockingCollection"


def _members(text: str) -> set[str]:
    return {f"System.Threading.{name}" for name in text.split()}


# A stop right after one of these would leave the lock taken for good.
_LOCKS = _members(
    "Monitor.Enter Monitor.TryEnter Lock.Enter Lock.TryEnter Lock.EnterScope SemaphoreSlim.Wait "
    "WaitHandle.WaitOne WaitHandle.WaitAll WaitHandle.WaitAny"
) | {
    f"System.Threading.ReaderWriterLockSlim.{attempt}Enter{mode}Lock"
    for attempt in ("", "Try")
    for mode in ("Read", "Write", "UpgradeableRead")
}
_WAITS = {
    *_members(
        "Thread.Sleep Thread.Join Monitor.Wait ManualResetEventSlim.Wait CountdownEvent.Wait "
        "Barrier.SignalAndWait WaitHandle.SignalAndWait SpinWait.SpinUntil "
        "Tasks.Task.Wait Tasks.Task.WaitAll Tasks.Task.WaitAny"
    ),
    *(
        f"{_QUEUE}.{attempt}{verb}"
        for attempt in ("", "Try")
        for verb in ("Take", "Add", "TakeFromAny", "AddToAny")
    ),
    f"{_PROCESS}.WaitForExit",
    "System.Runtime.CompilerServices.TaskAwaiter.GetResult",
    *_LOCKS,
}
_POOL_CALLS = _members(
    "ThreadPool.QueueUserWorkItem ThreadPool.UnsafeQueueUserWorkItem "
    "ThreadPool.RegisterWaitForSingleObject ThreadPool.UnsafeRegisterWaitForSingleObject "
    "CancellationToken.Register CancellationToken.UnsafeRegister"
)
_OWNED = {"System.Threading.Timer", "System.Timers.Timer", "System.IO.FileSystemWatcher"}
# These call back on threads where nothing catches an exception.
_CALLING_BACK = {*_OWNED, _THREAD, _PROCESS, "System.Progress"}
_CREATED_NAMES = {name.rpartition(".")[2] for name in _CALLING_BACK}
_WAIT_NAMES = {*(name.rpartition(".")[2] for name in _WAITS), "ReadLine", "Read", "ReadKey"}
_CALLED_NAMES = {
    *(name.rpartition(".")[2] for name in _POOL_CALLS),
    *("GetConsumingEnumerable", "Start", "GetResult"),
}
_ACCESSES = ("MemberAccessExpression", "MemberBindingExpression")


class Waits:
    def __init__(self, model: Model, edits: Edits, stand_ins: StandIns) -> None:
        self._model, self._edits, self._stand_ins = model, edits, stand_ins
        self.visitors: dict[str, Callable[[Node], None]] = {
            "IdentifierName": self._name,
            "InvocationExpression": self._call,
            "ObjectCreationExpression": self._creation,
            "ImplicitObjectCreationExpression": self._creation,
            "AssignmentExpression": self._subscription,
            "LockStatement": self._lock,
        }

    def _name(self, name: Node) -> None:
        word = name.Identifier.ValueText
        if word != "Result" and word not in _WAIT_NAMES:
            return
        access = access_of(name)
        if word != "Result":
            self._wait(access, name)
        elif access is not name and not is_in_nameof(access):
            self._finish(access)

    def _wait(self, access: Node, name: Node) -> None:
        method = roslyn.symbol_of(self._model, access)
        called, edits = roslyn.dotted_name(method), self._edits
        reads_console = called.startswith("System.Console.Read")
        if not (called in _WAITS or reads_console) or is_in_nameof(access):
            return
        if reads_console:
            edits.replace(access, f"{GUARD}.NoInput<{roslyn.code_name(method.ReturnType)}>")
            return
        stand_in = self._stand_ins.blocking(method, takes_lock=called in _LOCKS)
        self._stand_ins.put(edits, stand_in, method, access, name)

    def _call(self, node: Node) -> None:
        callee = node.Expression
        name = getattr(callee, "Name", callee)
        if not hasattr(name, "Identifier") or name.Identifier.ValueText not in _CALLED_NAMES:
            return
        if (method := roslyn.symbol_of(self._model, node)) is None:
            return
        called, edits = roslyn.dotted_name(method), self._edits
        receiver = callee.Expression if kind(callee) == "MemberAccessExpression" else None
        if called.endswith("Awaiter.GetResult"):
            self._finish_awaiter(receiver)
        elif called == f"{_QUEUE}.GetConsumingEnumerable":
            edits.wrap(_whole(node), f"{GUARD}.Consume(", ")", optional=True)
        elif called == f"{_PROCESS}.Start" and (child := node if method.IsStatic else receiver):
            edits.wrap(child, f"{GUARD}.Own(", ")", optional=True)
        elif called in _POOL_CALLS:
            for argument in node.ArgumentList.Arguments:
                self._shield(argument.Expression)

    def _finish_awaiter(self, awaiter: Node) -> None:
        """Find the task in `task.ConfigureAwait(false).GetAwaiter()`."""
        while kind(awaiter) == "InvocationExpression":
            callee = awaiter.Expression
            if str(getattr(callee, "Name", "")) not in ("GetAwaiter", "ConfigureAwait"):
                return
            self._finish(callee)
            awaiter = getattr(callee, "Expression", None)

    def _finish(self, access: Node) -> None:
        """Wait for a task before its member is used. The member keeps its place and its name."""
        member = roslyn.symbol_of(self._model, access)
        if member and roslyn.dotted_name(member.ContainingType) in _TASKS:
            finished = self._stand_ins.finished(member.ContainingType)
            self._edits.wrap(access.Name, f"{finished}().", "", optional=True)

    def _creation(self, node: Node) -> None:
        created = roslyn.type_info(self._model, node).Type
        if created is None or created.Name not in _CREATED_NAMES:
            return
        name = roslyn.dotted_name(created)
        arguments = node.ArgumentList.Arguments if node.ArgumentList else ()
        if name in _OWNED:
            self._edits.wrap(node, f"{GUARD}.Own<global::{name}>(", ")")
        elif name == _THREAD:
            self._edits.wrap(node, f"{GUARD}.Background(", ")")
            for argument in arguments:
                if self._converted_type(argument.Expression).Name == "Int32":
                    self._edits.wrap(argument.Expression, f"{GUARD}.StackSize(", ")")
        if name in _CALLING_BACK:
            for argument in arguments:
                self._shield(argument.Expression)

    def _subscription(self, node: Node) -> None:
        if (operator := node.OperatorToken.Text) not in ("+=", "-="):
            return
        event = roslyn.symbol_of(self._model, node.Left)
        if not event or str(event.Kind) != "Event":
            return
        if roslyn.dotted_name(event.ContainingType) in _CALLING_BACK:
            own = roslyn.code_name(event.Type)
            before, after = _shielding(roslyn.concrete(event.Type))
            if operator == "+=":
                shield = f", __handler => {before}__handler{after})"
                self._edits.wrap(node.Right, f"{GUARD}.Subscribe<{own}>(", shield, optional=True)
            else:
                self._edits.wrap(node.Right, f"{GUARD}.Subscribed<{own}>(", ")", optional=True)

    def _shield(self, callback: Node) -> None:
        delegate = self._converted_type(callback)
        if getattr(delegate, "DelegateInvokeMethod", None):
            self._edits.wrap(callback, *_shielding(delegate), optional=True)

    def _converted_type(self, node: Node) -> Symbol:
        found = roslyn.type_info(self._model, node).ConvertedType
        return roslyn.concrete(found or self._model.Compilation.ObjectType)

    def _lock(self, node: Node) -> None:
        self._edits.wrap(node.Expression, f"{GUARD}.Locking(", ")")
        self._edits.wrap(node.Statement, f"{{ {GUARD}.Locked(); ", " }")


def _shielding(delegate: Symbol) -> tuple[str, str]:
    """The text around a callback of this type."""
    own, parameters = roslyn.code_name(delegate), delegate.DelegateInvokeMethod.Parameters
    types = ", ".join(roslyn.code_name(given.Type) for given in parameters)
    action = f"global::System.Action<{types}>" if types else "global::System.Action"
    return f"new {own}({GUARD}.Shield(new {action}(({own})(", "))))"


def _whole(node: Node) -> Node:
    """The node, or all of `thread?.Join()` if it is the part behind the question mark."""
    while (
        node.GetFirstToken(False, False, False, False).Text in (".", "[")
        and kind(node) != "CollectionExpression"
    ):
        node = node.Parent
    return node


def access_of(name: Node) -> Node:
    """`a.B` for the name `B`, or the name itself where it stands alone."""
    is_member = kind(name.Parent) in _ACCESSES and name.Parent.Name.SpanStart == name.SpanStart
    return name.Parent if is_member else name


def is_in_nameof(node: Node) -> bool:
    return any(
        kind(outer) == "InvocationExpression" and outer.Expression.ToString() == "nameof"
        for outer in node.Ancestors(True)
    )
