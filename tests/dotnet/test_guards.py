"""Nothing that a snippet does by mistake may freeze or kill the program."""

import psutil
import pytest

from tests.dotnet.hosts import messages, value
from tests.support import wait_for

RECURSIONS = {
    "function": "int F(int n) => F(n + 1) + 1;\nF(0)",
    "lambda": "Func<int> f = null; f = () => f() + 1;\nf()",
    "delegate": "Action f = null; f = delegate { f(); };\nf();",
    "property": "class A { public int P => P; }\nnew A().P",
    "setter": "class A { public int P { set => P = value; } }\nnew A().P = 1;",
    "indexer": "class A { public int this[int i] { get { return this[i]; } } }\nnew A()[0]",
    "constructor": "class A { public A() => new A(); }\nnew A()",
    "field": "class A { A next = new(); }\nnew A()",
    "property initializer": "class A { A Next { get; } = new A(); }\nnew A()",
    "constructor initializer": "class A { public A() : this(new A()) { } A(A a) { } }\nnew A()",
    "operator": "class A { public static A operator -(A a) => -a; }\nvar a = -new A();",
    "iterator": "IEnumerable<int> F() { foreach (var n in F()) yield return n; }\nF().Count()",
    "async": "async Task F() => await F();\nawait F();",
    "library": "int F() => new[] { 1 }.Select(_ => F()).Sum();\nF()",
    "catch": "void F() { try { F(); } catch { F(); } }\nF();",
    "rethrow": "void F() { try { F(); } catch (Exception) { throw; } }\nF();",
    "finally": "void F() { try { F(); } finally { F(); } }\nF();",
    "ToString": 'class A { public override string ToString() => $"{this}"; }\nnew A()',
    "record text": "record A { public A Next; }\nvar a = new A(); a.Next = a; a",
    "record hash": "record A { public A Next; }\nvar a = new A(); a.Next = a; a.GetHashCode()",
    "positional record": "record A(int N, A Next); A a = null; "
    "for (int i = 0; i < 300_000; i++) a = new A(i, a); a.GetHashCode()",
    "small thread": "void F() => F();\nvar t = new Thread(F, 64 * 1024); t.Start(); t.Join();",
    "task": "int F() => F();\nawait Task.Run(F)",
}
# Each is stuck in its second line.
HANGS = {
    "while": "\nwhile (true)\n{\n}",
    "for": "\nfor (;;);",
    "do": "\ndo { continue; } while (true);",
    "goto": "\nagain: goto again;",
    "foreach": "\nforeach (var n in Enumerable.Repeat(0, int.MaxValue).SelectMany(Pair)) { }\n"
    "int[] Pair(int n) => new int[99];",
    "lambda": '\nEnumerable.Range(0, int.MaxValue).Count(n => $"{n}" == null)',
    "query": "var all = Enumerable.Range(0, int.MaxValue);\n"
    "(from a in all from b in all where a < 0 select a).Count()",
    "wide recursion": "\nlong F(int n) => n < 2 ? n : F(n - 1) + F(n - 2);\nF(99)",
    "catch": "while (true) try {\nwhile (true) { } } catch (Exception) { } ",
    "bare catch": "while (true) try {\nThread.Sleep(-1); } catch when (true) { }",
    "loop in finally": "try {\nwhile (true) { } } finally { while (true) { } }",
    "Sleep": "\nThread.Sleep(60_000);",
    "Sleep as a delegate": "Action<int> pause = Thread.Sleep;\npause(-1);",
    "Wait as a delegate": "Action wait = new ManualResetEventSlim().Wait;\nwait();",
    "a wait that a library calls": "using static System.Threading.Thread;\n"
    "new List<int> { -1 }.ForEach(Sleep);",
    "Sleep in a struct": "struct A { int ms; public void F() {\n"
    "Thread.Sleep(ms - 1); } }\nnew A().F();",
    "out variable": "var queue = new BlockingCollection<int>();\nqueue.TryTake(out var n, -1); n",
    "awaited argument": "\nnew SemaphoreSlim(0).Wait(await Task.FromResult(-1));",
    "full queue": "var queue = new BlockingCollection<int>(1) { 1 };\nqueue.Add(2);",
    "conditional Result": "\nnew TaskCompletionSource<int>().Task?.Result",
    "value task": "\nnew ValueTask<int>(new TaskCompletionSource<int>().Task).Result",
    "stored awaiter": "var awaiter = Task.Delay(-1).GetAwaiter();\nawaiter.GetResult();",
    "await foreach": "\nawait foreach (var n in F()) { }\n"
    "async IAsyncEnumerable<int> F() { yield return 1; await Task.Delay(-1); }",
    "beside a guard that cannot stand": "int n; try { } finally { n = 1; }\n"
    "new SemaphoreSlim(0).Wait(); return n;",
    "Join": "var t = new Thread(() => Thread.Sleep(-1)); t.Start();\nt?.Join();",
    "Wait": "\nTask.Delay(-1).Wait();",
    "Wait with a time": "\nTask.Delay(-1).Wait(60_000)",
    "Result": "\nnew TaskCompletionSource<int>().Task.Result",
    "GetResult": "\nTask.Delay(-1).ConfigureAwait(false).GetAwaiter().GetResult();",
    "WaitAll": "\nTask.WaitAll(Task.Delay(-1), Task.Delay(-1));",
    "WaitOne": "\nnew ManualResetEvent(false).WaitOne()",
    "semaphore": "\nnew SemaphoreSlim(0).Wait();",
    "queue": "\nforeach (var n in new BlockingCollection<int>().GetConsumingEnumerable()) { }",
    "lock": "var held = new ManualResetEventSlim(); "
    "new Thread(() => { Monitor.Enter(held); held.Set(); }).Start(); while (!held.IsSet) { }\n"
    "lock (held) { Thread.Sleep(-1); }",
    "await": "\nawait Task.Delay(-1);",
    "await off the main thread": "await Task.Delay(1).ConfigureAwait(false);\nwhile (true) { }",
    "frames": "\nwhile (true) await NextFrame();",
    "Parallel": "\nParallel.For(0, 4, _ => { while (true) { } });",
    "printing": '\nwhile (true) Console.Write("x");',
}
WORKERS = {
    "thread": "new Thread(Work).Start();",
    "thread with state": "new Thread(_ => Work()).Start(1);",
    "task": "Task.Run(Work);",
    "pool": "ThreadPool.QueueUserWorkItem(_ => Work());",
    "pool without context": "ThreadPool.UnsafeQueueUserWorkItem(_ => Work(), null);",
    "timer": "Timer timer = new(_ => Work(), null, 0, 50);",
    "timer event": "var t = new System.Timers.Timer(5); t.Elapsed += (_, _) => Work(); t.Start();",
    "cancellation": "var c = new CancellationTokenSource(); "
    "c.Token.Register(Work); c.CancelAfter(1);",
    "progress": "Task.Run(() => ((IProgress<int>)new Progress<int>(_ => Work())).Report(1));",
    "named handler": "void On(object sender, int n) => Work(); Task.Run(() => { "
    "var p = new Progress<int>(); p.ProgressChanged += On; ((IProgress<int>)p).Report(1); });",
    "async void": "async void Go() { await Task.Delay(1).ConfigureAwait(false); Work(); } Go();",
    "async lambda": "Action go = async () => { await Task.Yield(); Work(); }; Task.Run(go);",
}


def marks(game):
    return value(game, "lock (World.Marks) return World.Marks.ToList();")


@pytest.mark.parametrize("code", RECURSIONS.values(), ids=RECURSIONS)
def test_runaway_recursion_is_an_error(game, code):
    record = game.execute(code)
    assert record["errorKind"] == "Runtime"
    assert record["error"].startswith("InsufficientExecutionStackException: The recursion is too")
    assert 'File "snippet.cs", line 1' in record["error"]
    assert record["error"].count('File "') <= 20


def test_an_error_that_is_rethrown_at_every_level_keeps_its_message_and_frames(game):
    code = """void F(int n) {
        if (n == 0) throw new IOException("at the bottom");
        try { F(n - 1); } catch (IOException) { throw; }
    }
    F(300);"""
    error = game.execute(code)["error"]
    assert 'IOException: at the bottom\n  File "snippet.cs", line ' in error
    assert error.endswith('throw new IOException("at the bottom");')


def test_a_stackalloc_that_does_not_fit_is_an_error(game):
    code = "Span<long> items = stackalloc long[count];\nitems.Length"
    assert value(game, code, parameters={"count": 100}) == 100
    assert "no room for 9000000" in game.execute(code, parameters={"count": 9_000_000})["error"]


def test_deep_recursion_works_within_the_allowance(game):
    code = "int F(int n) => n == 0 ? 0 : F(n - 1) + 1;\nF(2000)"
    assert value(game, code) == 2000
    value(game, "World.Host.StackAllowance = 16 * 1024;")
    try:
        assert game.execute(code)["errorKind"] == "Runtime"
    finally:
        value(game, "World.Host.StackAllowance = 512 * 1024;")


@pytest.mark.parametrize("code", HANGS.values(), ids=HANGS)
def test_the_budget_ends_a_hang_at_its_line(game, code):
    # On a busy machine the short budget may be gone before the line is reached.
    for budget in (100, 2000):
        record = game.execute(code, timeoutMs=budget)
        assert record["errorKind"] == "Timeout"
        if "line 2" in record["error"]:
            break
    assert record["error"].startswith(f"Timeout: The run exceeded its budget of {budget} ms.")
    assert 'File "snippet.cs", line 2' in record["error"]
    assert record["notes"] == []


@pytest.mark.parametrize("hang", ["while (true) { }", "Thread.Sleep(-1);", "await Task.Delay(-1);"])
def test_stop_ends_a_run_whose_cleanup_still_runs(game, hang):
    events = []
    client = game.client(on_event=lambda name, news: events.append(news))
    code = f"""
        class Door : IDisposable {{ public void Dispose() => World.Mark("disposed"); }}
        void Tidy() {{ for (int i = 0; i < 2; i++) World.Mark("finally"); }}
        using var door = new Door();
        try {{ Console.WriteLine("live"); Progress(1, 4, "stuck"); {hang} }}
        catch (Exception) {{ World.Mark("caught"); }}
        finally {{ Thread.Sleep(1); Tidy(); }}
        World.Mark("went on");
    """
    answer = client.request("execute", code=code, watch=True)
    wait_for(lambda: any(news.get("progress") for news in events))
    assert wait_for(lambda: [m for news in events if "logs" in news for m in messages(news)])
    state = "awaiting" if "await" in hang else "busy"
    wait_for(lambda: game.agent.status()["activity"]["state"] == state)
    client.call("stop")
    record = answer.result(30)
    assert (record["errorKind"], messages(record)) == ("Cancelled", ["live"])
    assert record["progress"] == {"done": 1, "total": 4, "message": "stuck"}
    assert marks(game) == ["finally", "finally", "disposed"]


@pytest.mark.parametrize("start", WORKERS.values(), ids=WORKERS)
def test_workers_end_with_their_run(game, start):
    code = f"""
        var started = new ManualResetEventSlim();
        void Work() {{
            try {{ started.Set(); while (true) Interlocked.Increment(ref World.Counter); }}
            finally {{ World.Mark("ended"); }}
        }}
        {start}
        started.Wait();
    """
    assert game.execute(code)["notes"] == []
    assert "ended" in marks(game)
    assert value(game, "var n = World.Counter; Thread.Sleep(60); World.Counter - n") == 0


@pytest.mark.parametrize("start", [w for name, w in WORKERS.items() if name != "task"])
def test_a_workers_exception_is_logged(game, start):
    code = f"""
        var started = new ManualResetEventSlim();
        void Work() {{ started.Set(); throw new IOException("from the side"); }}
        {start}
        started.Wait();
        7
    """
    record = game.execute(code)
    assert record["result"] == 7
    assert "IOException: from the side" in messages(record)[0]
    assert 'File "snippet.cs", line 3, in Work' in "\n".join(messages(record))


def test_a_task_that_is_left_awaiting_is_unwound(game):
    code = """
        async Task Forever() {
            try { await Task.Delay(-1); } finally { await Task.Delay(1); World.Mark("unwound"); }
        }
        Forever();
    """
    record = game.execute(code)
    assert (record["success"], record["value"], record["notes"]) == (True, None, [])
    assert marks(game) == ["unwound"]


def test_an_await_that_returns_too_late_runs_nothing_more(game):
    code = """
        class Signal : INotifyCompletion {
            public Signal GetAwaiter() => this;
            public bool IsCompleted => false;
            public void OnCompleted(Action resume) => World.Resume = resume;
            public void GetResult() { }
        }
        try { await new Signal(); World.Mark("went on"); } finally { World.Mark("unwound"); }
    """
    assert game.execute(code, timeoutMs=500)["errorKind"] == "Timeout"
    value(game, "World.Resume();")
    assert marks(game) == ["unwound"]


def test_a_finalizer_that_throws_is_harmless(game):
    code = """
        class Bomb { public static bool Went; ~Bomb() { Went = true; throw new IOException(); } }
        for (int i = 0; i < 9; i++) new Bomb();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Bomb.Went
    """
    assert value(game, code)


def test_callbacks_that_the_program_keeps_still_work(game, tmp_path):
    code = """
        World.OnFrame = () => { World.OnFrame = null; World.Mark("frame"); };
        World.CallFromWorker(file, () => { Thread.Sleep(1); World.Mark("worker"); });
        World.SaveLater();
    """
    assert game.execute(code, parameters={"file": str(tmp_path / "go")})["notes"] == []
    (tmp_path / "go").touch()
    wait_for(lambda: sorted(marks(game)) == ["frame", "saved", "worker"])
    wait_for(lambda: value(game, "__CodeExec.Guard.Alarm") == 0)  # loops are fast again


def test_the_programs_own_code_is_never_interrupted(game, tmp_path):
    code = 'World.BlockUntil(file); World.Mark("returned");\nwhile (true) { }'
    fields = {"parameters": {"file": str(tmp_path / "go")}, "timeoutMs": 500}
    answer = game.agent.request("execute", code=code, **fields)
    wait_for(lambda: game.agent.status()["activity"]["state"] == "blocked")
    (tmp_path / "go").touch()
    assert answer.result(30)["errorKind"] == "Timeout"
    assert marks(game) == ["returned"]


def test_a_child_does_not_outlive_the_stop(game):
    code = """
        using var child = Process.Start("sleep", "60");
        Console.WriteLine(child.Id);
        child.WaitForExit();
    """
    record = game.execute(code, timeoutMs=1000, safetyChecks=False)
    assert record["errorKind"] == "Timeout"
    assert "line 4" in record["error"]
    pid = int(messages(record)[0])
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", 20)


def test_every_part_of_an_async_run_is_on_the_main_thread(game):
    code = """
        var seen = new List<(int Frame, bool OnMain)>();
        void Note() =>
            seen.Add((World.Frame, Environment.CurrentManagedThreadId == World.MainThread));
        async Task Later() { await Task.Delay(1); Note(); }
        Note();
        for (int i = 0; i < 2; i++) { await next_frame(); Note(); }
        await NextFrame(); Note();
        await Later();
        Later().Wait();
        Task.WaitAll(Later(), Later());
        seen
    """
    frames, on_main = zip(*value(game, code), strict=True)
    assert [frame - frames[0] for frame in frames[:4]] == [0, 1, 2, 3]
    assert on_main == (True,) * 8


def test_a_run_that_pumps_the_main_loop_is_not_overtaken(game):
    pump = 'for (int i = 0; i < 50; i++) { World.Host.Tick(); Thread.Sleep(5); } World.Mark("A");'
    first = game.agent.request("execute", code=pump)
    second = game.agent.request("execute", code='World.Mark("B");')
    assert [answer.result(30)["success"] for answer in (first, second)] == [True, True]
    assert marks(game) == ["A", "B"]


def test_guards_do_not_change_what_code_means(game):
    code = """
        struct Pause { int ms; public int Take() { Task.Delay(1).Wait(ms); return ms + 1; } }
        class Cell {
            int[] slots = { 1 };
            public ref int Slot => ref slots[0];
            public int Fail() => throw new IOException();
            public static implicit operator int(Cell cell) => cell.Slot;
            public event Action Changed { add => slots[0]++; remove { } }
        }
        int assigned;
        try { } finally { assigned = 2; }
        var queue = new BlockingCollection<int> { 3 };
        queue.TryTake(out var taken);
        Expression<Func<int, int>> tree = n => new[] { n }.Sum(m => m + 1);
        var cell = new Cell();
        cell.Slot = 4;
        cell.Changed += null;
        var task = Task.FromResult(6);
        var query = from n in new[] { 7 }.AsQueryable() select new[] { n }.Sum(m => m);
        try { cell.Fail(); } catch (IOException e) when (e is { Message: var text }) { _ = text; }
        var named = new { task.Result };
        record Empty { }
        sealed record Tag<T>(T Name) : Empty { public int Size; }
        var tag = new Tag<int>(1);
        Console.Write($"{new Empty()} {tag} {tag == new Tag<int>(1)} {tag == new Empty()}");
        int[] all = { new Pause().Take(), assigned, taken, tree.Compile()(3), cell, named.Result };
        all.Append(query.Single()).ToList()
    """
    record = game.execute(code)
    assert record["result"] == [1, 2, 3, 4, 5, 6, 7], record["error"]
    assert messages(record) == ["Empty { } Tag { Name = 1, Size = 0 } True False"]
