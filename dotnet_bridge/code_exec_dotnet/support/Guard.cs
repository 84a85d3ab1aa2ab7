namespace __CodeExec;

/// <summary>The calls that the companion compiles into a snippet. Not for use by hand.</summary>
public static partial class Guard
{
    private const int StackStep = 4 * 1024;
    private const int CleanupStack = 96 * 1024;
    private const int DefaultStack = 512 * 1024;

    /// <summary>Not zero while some thread has to stop. Reading it is all that a loop pays.</summary>
    /// <remarks>Not volatile, which is slow on Mono: a loop that holds a call cannot hoist it.</remarks>
    public static int Alarm;

    private static readonly AsyncLocal<bool> InCleanup = new AsyncLocal<bool>();

    [ThreadStatic] private static long stackTop;
    [ThreadStatic] private static long stackChecked;

    public static object Result(string staticType, object value)
    {
        Run.Current.ResultType = staticType;
        return value;
    }

    // A span cannot be an object.
    public static object SpanResult<T>(string staticType, Span<T> value) =>
        SpanResult(staticType, (ReadOnlySpan<T>)value);

    public static object SpanResult<T>(string staticType, ReadOnlySpan<T> value) =>
        Result(staticType, typeof(T) == typeof(char) ? value.ToString() : (object)value.ToArray());

    public static void Check()
    {
        Run.NoteWork();
        if (Run.Current is Run run && run.MustStop(InCleanup.Value) && Run.CanThrowHere())
            throw run.Stop();
    }

    public static T Checked<T>(T value)
    {
        Check();
        return value;
    }

    /// <summary>Opens every function. It returns true, so that it fits in an expression.</summary>
    public static bool Enter()
    {
        if (Alarm != 0)
            Check();
        long here = StackAddress();
        if ((here < stackChecked || here > stackTop) && Overflow(here) is Exception error)
            throw error;
        return true;
    }

    public static unsafe int StackItems<T>(int count) where T : unmanaged
    {
        if (count < 0 || (long)count * sizeof(T) > Allowance - Math.Max(stackTop - StackAddress(), 0))
            throw new InsufficientExecutionStackException($"The stack has no room for {count} items. Use an array.");
        return count;
    }

    // A handler runs on top of the frames that threw, so rethrowing at each level of a deep
    // recursion would overflow the stack by itself.
    public static bool MayCatch(Exception error) => !IsStop(error) && Overflow(StackAddress(), error) == null;

    public static bool IsStop(Exception error) => Run.Current?.IsStop(error) == true;

    public static void Report(Exception error) => Run.Current?.Report(error);

    public static CleanupScope Cleanup() => new CleanupScope(InCleanup.Value);

    /// <summary>Ties the callback of a thread, a timer or the pool to the run.</summary>
    public static Action Shield(Action callback) =>
        Run.Current is Run run ? () => run.Shelter(callback) : callback;

    public static Action<T> Shield<T>(Action<T> callback) =>
        Run.Current is Run run ? state => run.Shelter(() => callback(state)) : callback;

    public static Action<T, U> Shield<T, U>(Action<T, U> callback) =>
        Run.Current is Run run ? (first, second) => run.Shelter(() => callback(first, second)) : callback;

    /// <summary>Remembers a handler's shield, so that `-=` finds it. The program's own get none.</summary>
    public static T Subscribe<T>(T handler, Func<T, T> shield) where T : Delegate =>
        Run.Current is Run run && handler != null && !Assemblies.IsReference(handler.Method.Module.Assembly)
            ? (T)run.Shields.GetOrAdd(handler, shield(handler))
            : handler;

    public static T Subscribed<T>(T handler) where T : Delegate =>
        handler != null && Run.Current is Run run && run.Shields.TryGetValue(handler, out Delegate shield)
            ? (T)shield
            : handler;

    /// <summary>A thread that is stuck must not keep the program from exiting.</summary>
    public static Thread Background(Thread thread)
    {
        thread.IsBackground = true;
        return thread;
    }

    public static T NoInput<T>() =>
        throw new InvalidOperationException("A snippet has no console input. Pass it parameters.");

    public static T NoInput<T>(bool intercept) => NoInput<T>();

    public static int StackSize(int asked) => Math.Max(asked, 2 * (Allowance + CleanupStack));

    /// <summary>Ties a timer or a child process to the run.</summary>
    public static T Own<T>(T resource) where T : IDisposable
    {
        if (resource != null)
            Run.Current?.Owned.Enqueue(resource);
        return resource;
    }

    internal static void RecheckStack() => stackChecked = long.MaxValue;

    private static int Allowance => Run.Current?.Host.StackAllowance ?? DefaultStack;

    // Addresses are compared because Mono's own check does not notice a full stack.
    private static Exception Overflow(long here, Exception uncaught = null)
    {
        Run.NoteWork();
        stackTop = Math.Max(stackTop, here);
        long room = Allowance - (stackTop - here);
        long spare = InCleanup.Value ? CleanupStack : 0;
        if (room + spare > 0 && RuntimeHelpers.TryEnsureSufficientExecutionStack())
        {
            stackChecked = here - Math.Min(room, StackStep);
            return null;
        }
        var error = new InsufficientExecutionStackException(
            "The recursion is too deep" + (uncaught == null ? "." : " to catch this and throw it again at each level."),
            uncaught);
        Run.Current?.Overflow(error);
        return error;
    }

    private static unsafe long StackAddress()
    {
        byte here;
        return (long)&here;
    }

    public readonly struct CleanupScope : IDisposable
    {
        private readonly bool outer;

        internal CleanupScope(bool outer) => (this.outer, InCleanup.Value) = (outer, true);

        public void Dispose() => InCleanup.Value = outer;
    }
}
