namespace __CodeExec;

internal enum Reason { None, Ended, Timeout, Cancelled, Overflow }

internal sealed class StopException : Exception
{
    public StopException() : base("The run was stopped.") { }
}

// Ending a run. Once it is tripped, each guard in its code throws, on whichever thread works
// for it. Only `finally` blocks and Dispose methods are spared, for a moment.
internal sealed partial class Run
{
    private const int SettleMs = 100;
    private const int CleanupMs = 500;
    private const int AbandonMs = 1500;

    // The context follows a run into its threads, tasks and timers.
    private static readonly AsyncLocal<Run> Context = new AsyncLocal<Run>(OnContextChanged);

    [ThreadStatic] private static bool sheltered;
    [ThreadStatic] private static bool exposed;
    [ThreadStatic] private static bool present;
    [ThreadStatic] private static bool working;
    [ThreadStatic] private static Run visited;

    private readonly Stopwatch clock = new Stopwatch();
    private readonly object tripping = new object();
    private readonly int budgetMs;
    private long trippedAtMs;
    private long concludedAtMs;
    private volatile Reason reason;
    private volatile bool stopLanded;
    private Exception overflow;

    // Twice the number of threads in this context, plus one once the run is tripped.
    private int presence;

    // Those that have run the snippet's code. Others may be the program's, started by a call.
    private int workers;

    public static new Run Current => Context.Value;

    // Each wait and await that is going on, with the way to end it. True marks a cleanup.
    public ConcurrentDictionary<Action, bool> Waits { get; } = new ConcurrentDictionary<Action, bool>();

    public ConcurrentQueue<IDisposable> Owned { get; } = new ConcurrentQueue<IDisposable>();

    public ConcurrentDictionary<Delegate, Delegate> Shields { get; } = new();

    private long SinceTripMs => clock.ElapsedMilliseconds - Interlocked.Read(ref trippedAtMs);

    private bool IsAbandoned => reason != Reason.None && SinceTripMs > AbandonMs;

    private bool IsBusy => Volatile.Read(ref workers) > 0 || !Waits.IsEmpty;

    private bool IsSettled => !IsBusy && (Volatile.Read(ref presence) < 2 || SinceTripMs > SettleMs);

    public static void NoteWork()
    {
        if (visited != null && !working)
        {
            working = true;
            Interlocked.Increment(ref visited.workers);
            NotePresence();
        }
    }

    public bool MustStop(bool inCleanup) => reason != Reason.None && (!inCleanup || SinceTripMs > CleanupMs);

    public bool IsStop(Exception error)
    {
        if (reason == Reason.None)
            return false;
        Exception root = error.GetBaseException();
        if (root is AggregateException several)
            return several.InnerExceptions.Any(IsStop);
        return root is StopException || root is ThreadInterruptedException || root == overflow;
    }

    public void Trip(Reason why)
    {
        lock (tripping)
        {
            if (reason != Reason.None)
                return;
            Interlocked.Exchange(ref trippedAtMs, clock.ElapsedMilliseconds);
            reason = why;
            while (Owned.TryDequeue(out IDisposable owned))
                Release(owned, why);
            // One for each thread, and one until the run is reported.
            Interlocked.Add(ref Guard.Alarm, Interlocked.Increment(ref presence) / 2 + 1);
        }
        EndWaits();
    }

    public Exception Stop()
    {
        // Unwinding may dispose a child process, which has to be killed first.
        lock (tripping)
            stopLanded = true;
        return new StopException();
    }

    public void Overflow(Exception error)
    {
        if (reason == Reason.None)
            overflow = error;
        Trip(Reason.Overflow);
    }

    // Runs snippet code so that nothing it throws can reach the program.
    public void Shelter(Action action)
    {
        (Run outerRun, bool outerSheltered) = (Context.Value, sheltered);
        (Context.Value, sheltered) = (this, true);
        NoteWork();
        try
        {
            action();
        }
        catch (Exception error)
        {
            Report(error);
        }
        finally
        {
            (Context.Value, sheltered) = (outerRun, outerSheltered);
        }
    }

    public void Spawn(Action action) => ThreadPool.UnsafeQueueUserWorkItem(_ => Shelter(action), null);

    // A stop thrown in a callback that nothing surrounds would end the process.
    public static bool CanThrowHere()
    {
        if (sheltered || Task.CurrentId != null)
            return true;
        exposed = exposed || !new StackTrace().GetFrames().Any(
            frame => typeof(IAsyncStateMachine).IsAssignableFrom(frame.GetMethod()?.DeclaringType));
        return !exposed;
    }

    // Returns whether the run still needs watching.
    public bool Watch()
    {
        if (budgetMs > 0 && clock.ElapsedMilliseconds >= budgetMs)
            Trip(Reason.Timeout);
        if (reason != Reason.None)
        {
            EndWaits();
            host.Wake();
        }
        Flush();
        return !closed && (host.IsLinked || !IsAbandoned || !Waits.IsEmpty);
    }

    private void EndWaits()
    {
        foreach (KeyValuePair<Action, bool> wait in Waits)
        {
            if (MustStop(wait.Value))
            {
                stopLanded = true;
                wait.Key();
            }
        }
    }

    private static void Release(IDisposable owned, Reason why)
    {
        try
        {
            if (!(owned is Process child))
                owned.Dispose();
            else if (why != Reason.Ended)
#if NETCOREAPP
                child.Kill(entireProcessTree: true);
#else
                child.Kill();
#endif
        }
        catch (Exception error)
            when (error is InvalidOperationException || error is Win32Exception || error is AggregateException)
        {
            // The child has exited already.
        }
    }

    // Keeps the alarm up while any thread is in a tripped run. An exception here is
    // fatal, and waiting for a lock could raise one.
    private static void OnContextChanged(AsyncLocalValueChangedArgs<Run> change)
    {
        if (working)
            Interlocked.Decrement(ref visited.workers);
        if (present && Interlocked.Add(ref visited.presence, -2) % 2 != 0)
            Interlocked.Decrement(ref Guard.Alarm);
        (visited, present, working, exposed) = (change.CurrentValue, false, false, false);
        // A thread that the program starts during a run has this context for all its life.
        if (visited != null && Thread.CurrentThread.IsThreadPoolThread)
            NotePresence();
        Guard.RecheckStack();
    }

    private static void NotePresence()
    {
        if (!present && Interlocked.Add(ref visited.presence, 2) % 2 != 0)
            Interlocked.Increment(ref Guard.Alarm);
        present = true;
    }
}
