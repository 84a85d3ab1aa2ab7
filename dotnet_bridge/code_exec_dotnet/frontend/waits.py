"""The guards on calls that block, or that start a thread, a timer or a process."""

from collections.abc import Callable

from . import roslyn
from .edits import Edits
from .roslyn import GUARD, Model, Node, Symbol, kind
from .source import FUNCTIONS

_TASK = "System.Threading.Tasks.Task"
_THREAD = "System.Threading.Thread"
_PROCESS = "System.Diagnostics.Process"
_QUEUE = "System.Collections.Concurrent.BlockingCollection"


def _members(text: str) -> set[str]:
    return {f"System.Threading.{name}" for name in text.split()}


_LOCKS = _members(
    "Monitor.Enter Monitor.TryEnter Lock.Enter SemaphoreSlim.Wait WaitHandle.WaitOne "
    "WaitHandle.WaitAll WaitHandle.WaitAny ReaderWriterLockSlim.EnterReadLock "
    "ReaderWriterLockSlim.EnterWriteLock ReaderWriterLockSlim.EnterUpgradeableReadLock"
)
_WAITS = {
    *_members(
        "Thread.Sleep Thread.Join Monitor.Wait ManualResetEventSlim.Wait CountdownEvent.Wait "
        "Barrier.SignalAndWait WaitHandle.SignalAndWait SpinWait.SpinUntil "
        "Tasks.Task.Wait Tasks.Task.WaitAll Tasks.Task.WaitAny"
    ),
    *(f"{_QUEUE}.Take", f"{_QUEUE}.TryTake", f"{_PROCESS}.WaitForExit"),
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
_CALLED_NAMES = {
    *(name.rpartition(".")[2] for name in _WAITS | _POOL_CALLS),
    *("GetResult", "GetConsumingEnumerable", "Start", "ReadLine", "Read", "ReadKey"),
}


class Waits:
    def __init__(self, model: Model, edits: Edits) -> None:
        self._model, self._edits = model, edits
        self.visitors: dict[str, Callable[[Node], None]] = {
            "InvocationExpression": self._call,
            "MemberAccessExpression": self._result,
            "ObjectCreationExpression": self._creation,
            "ImplicitObjectCreationExpression": self._creation,
            "AssignmentExpression": self._subscription,
            "LockStatement": self._lock,
        }

    def _call(self, node: Node) -> None:
        callee = node.Expression
        name = getattr(callee, "Name", callee)
        if not hasattr(name, "Identifier") or name.Identifier.ValueText not in _CALLED_NAMES:
            return
        if (method := roslyn.symbol_of(self._model, node)) is None:
            return
        called, edits = roslyn.dotted_name(method), self._edits
        receiver = callee.Expression if kind(callee) == "MemberAccessExpression" else None
        if called == f"{_TASK}.Wait" and receiver and not node.ArgumentList.Arguments.Count:
            self._finish(receiver)
        elif called == f"{_TASK}.WaitAll" and method.Parameters.Length == 1:
            edits.replace(callee, f"{GUARD}.WaitAll")
        elif called == f"{_THREAD}.Sleep":
            edits.replace(callee, f"{GUARD}.Sleep")
        elif called in _WAITS:
            takes_lock = str(called in _LOCKS).lower()
            edits.wrap(_whole(node), f"{GUARD}.Wait(() => ", f", {takes_lock})", optional=True)
        elif called.endswith("Awaiter.GetResult"):
            self._finish_awaiter(receiver)
        elif called == f"{_QUEUE}.GetConsumingEnumerable":
            edits.wrap(_whole(node), f"{GUARD}.Consume(", ")", optional=True)
        elif called == f"{_PROCESS}.Start" and (child := node if method.IsStatic else receiver):
            edits.wrap(child, f"{GUARD}.Own(", ")", optional=True)
        elif called in _POOL_CALLS:
            for argument in node.ArgumentList.Arguments:
                self._shield(argument.Expression)
        elif called.startswith("System.Console.Read"):
            edits.replace(node, f"{GUARD}.NoInput<{roslyn.code_name(method.ReturnType)}>()")

    def _result(self, node: Node) -> None:
        if node.Name.Identifier.ValueText == "Result" and not _is_in_nameof(node):
            self._finish(node.Expression)

    def _finish_awaiter(self, awaiter: Node) -> None:
        """Find the task in `task.ConfigureAwait(false).GetAwaiter()`."""
        while kind(awaiter) == "InvocationExpression":
            callee = awaiter.Expression
            if kind(callee) != "MemberAccessExpression":
                return
            if callee.Name.ToString() not in ("GetAwaiter", "ConfigureAwait"):
                return
            awaiter = callee.Expression
            self._finish(awaiter)

    def _finish(self, task: Node) -> None:
        found = roslyn.type_info(self._model, task).Type
        if found and roslyn.dotted_name(found) == _TASK and _whole(task) is task:
            self._edits.wrap(task, f"{GUARD}.Finished(", ")", optional=True)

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
        """Only a lambda is shielded, since `-=` would not find a method that was."""
        if node.OperatorToken.Text == "+=" and kind(node.Right) in FUNCTIONS:
            event = roslyn.symbol_of(self._model, node.Left)
            if event and roslyn.dotted_name(event.ContainingType) in _CALLING_BACK:
                self._shield(node.Right)

    def _shield(self, callback: Node) -> None:
        delegate = self._converted_type(callback)
        if invoke := getattr(delegate, "DelegateInvokeMethod", None):
            own = roslyn.code_name(delegate)
            types = ", ".join(roslyn.code_name(given.Type) for given in invoke.Parameters)
            action = f"global::System.Action<{types}>" if types else "global::System.Action"
            before = f"new {own}({GUARD}.Shield(new {action}(({own})("
            self._edits.wrap(callback, before, "))))", optional=True)

    def _converted_type(self, node: Node) -> Symbol:
        found = roslyn.type_info(self._model, node).ConvertedType
        return roslyn.concrete(found or self._model.Compilation.ObjectType)

    def _lock(self, node: Node) -> None:
        self._edits.wrap(node.Expression, f"{GUARD}.Locking(", ")")
        self._edits.wrap(node.Statement, f"{{ {GUARD}.Locked(); ", " }")


def _whole(node: Node) -> Node:
    """The node, or all of `thread?.Join()` if it is the part behind the question mark."""
    while (
        node.GetFirstToken(False, False, False, False).Text in (".", "[")
        and kind(node) != "CollectionExpression"
    ):
        node = node.Parent
    return node


def _is_in_nameof(node: Node) -> bool:
    outer = node.Parent
    return kind(outer) == "Argument" and outer.Parent.Parent.ToString().startswith("nameof")
