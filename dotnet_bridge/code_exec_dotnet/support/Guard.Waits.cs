namespace __CodeExec;

// The guards on what blocks or awaits.
public static partial class Guard
{
    [ThreadStatic] private static Blocked lockWait;

    /// <summary>Until this is disposed, a stop interrupts the thread.</summary>
    public static IDisposable Blocking() => new Blocked();

    public static IEnumerable<T> Consume<T>(IEnumerable<T> queue)
    {
        using IEnumerator<T> items = queue.GetEnumerator();
        while (true)
        {
            using (Blocking())
            {
                if (!items.MoveNext())
                    yield break;
            }
            Check();
            yield return items.Current;
        }
    }

    public static T Locking<T>(T gate)
    {
        lockWait = gate == null ? null : new Blocked();
        return gate;
    }

    public static void Locked() => lockWait.Dispose();

    /// <summary>
    /// Goes before a wait for tasks, and runs the continuations that they may need from this thread.
    /// Returns the time that is left for the wait itself, which then decides what is thrown.
    /// </summary>
    public static int Pump(Task[] tasks, bool all, int milliseconds, CancellationToken token)
    {
        if (SynchronizationContext.Current is not Run run || milliseconds < -1 || tasks?.Contains(null) != false)
            return milliseconds;
        var clock = Stopwatch.StartNew();
        while (!token.IsCancellationRequested)
        {
            Task[] pending = Array.FindAll(tasks, task => !task.IsCompleted);
            if (pending.Length == 0 || (!all && pending.Length < tasks.Length))
                break;
            Check();
            if (milliseconds >= 0 && clock.ElapsedMilliseconds >= milliseconds)
                return 0;
            if (!run.Resume())
                Task.WaitAny(pending, 1);
        }
        return milliseconds;
    }

    public static TimeSpan Pump(Task[] tasks, bool all, TimeSpan timeout, CancellationToken token) =>
        timeout.TotalMilliseconds is >= -1 and <= int.MaxValue
            ? TimeSpan.FromMilliseconds(Pump(tasks, all, (int)timeout.TotalMilliseconds, token))
            : timeout;

    public static T Finished<T>(T task) where T : Task
    {
        if (task?.IsCompleted == false)
        {
            Pump([task], all: true, Timeout.Infinite, default);
            using (Blocking())
                Task.WaitAny(task);
        }
        return task;
    }

    public static Task Heed(Task task) => task?.IsCompleted != false ? task : UnlessStopped(task).Unwrap();

    public static Task<T> Heed<T>(Task<T> task) =>
        task?.IsCompleted != false ? task : UnlessStopped(task).Unwrap();

    public static async IAsyncEnumerable<T> Heed<T>(IAsyncEnumerable<T> source)
    {
        IAsyncEnumerator<T> items = source.GetAsyncEnumerator();
        Task<bool> next = null;
        try
        {
            while (await Heed(next = items.MoveNextAsync().AsTask()))
                yield return items.Current;
        }
        finally
        {
            // An enumerator cannot be disposed in the middle of a step.
            if (next?.IsCompleted != false)
                await items.DisposeAsync();
        }
    }

    private static Task<T> UnlessStopped<T>(T task) where T : Task
    {
        Run run = Run.Current;
        var outcome = new TaskCompletionSource<T>();
        // Stopped from the pool, so that the watchdog never resumes a snippet's code itself.
        Action stop = () => run.Spawn(() => outcome.TrySetException(new StopException()));
        run?.Waits.TryAdd(stop, InCleanup.Value);
        task.ContinueWith(_ => outcome.TrySetResult(task), TaskContinuationOptions.ExecuteSynchronously);
        outcome.Task.ContinueWith(
            _ => run?.Waits.TryRemove(stop, out bool _), TaskContinuationOptions.ExecuteSynchronously);
        return outcome.Task;
    }

    // A thread is interrupted only inside a wait of the snippet's, never in the program's code.
    private sealed class Blocked : IDisposable
    {
        private const int Waiting = 0, Interrupting = 1, Interrupted = 2, Over = 3;

        private readonly Thread thread = Thread.CurrentThread;
        private readonly Run run = Run.Current;
        private int state;

        public Blocked()
        {
            Check();
            if (run != null && Run.CanThrowHere())
                run.Waits.TryAdd(Interrupt, InCleanup.Value);
        }

        public void Dispose()
        {
            if (Interlocked.CompareExchange(ref state, Over, Waiting) != Waiting)
                DiscardInterrupt();
            run?.Waits.TryRemove(Interrupt, out _);
        }

        private void Interrupt()
        {
            if (Interlocked.CompareExchange(ref state, Interrupting, Waiting) != Waiting)
                return;
            thread.Interrupt();
            Volatile.Write(ref state, Interrupted);
            run.Waits.TryRemove(Interrupt, out _);
        }

        // If the wait ended by itself, the interrupt is still pending and would hit the program.
        private void DiscardInterrupt()
        {
            while (Volatile.Read(ref state) != Interrupted)
                Thread.Yield();
            try
            {
                Thread.Sleep(1);
            }
            catch (ThreadInterruptedException)
            {
            }
        }
    }
}
