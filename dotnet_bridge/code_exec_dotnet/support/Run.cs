namespace __CodeExec;

// One run, from loading its code to its report.
internal sealed partial class Run : SynchronizationContext
{
    private readonly Session host;
    private readonly Dictionary<string, string> call;
    private readonly ConcurrentQueue<Action> continuations = new ConcurrentQueue<Action>();
    private TaskCompletionSource<bool> nextFrame;
    private Action restoreSurroundings;
    private Assembly assembly;
    private Task<object> body;
    private object value;
    private object faults;
    private bool concluded;

    public Run(Session host, Dictionary<string, string> call)
    {
        this.host = host;
        this.call = call;
        Id = call["run"];
        budgetMs = Number("budgetMs");
    }

    public string Id { get; }

    public Session Host => host;

    public string ResultType { get; set; }

    // Returns the report, or null if the snippet awaits.
    public object Start()
    {
        restoreSurroundings = TakeOverSurroundings();
        clock.Start();
        host.StartWatch();
        Drive(() =>
        {
            try
            {
                assembly = Assemblies.Load(call["image"], call["shareable"] == "true");
                MethodInfo main = assembly.GetType("__Snippet").GetMethod("__Top__");
                Guard.Check();
                object result = ((Func<object>)main.CreateDelegate(typeof(Func<object>)))();
                body = main.ReturnType == typeof(object) ? Task.FromResult(result) : (Task<object>)result;
            }
            catch (Exception error)
            {
                body = Task.FromException<object>(error);
            }
        });
        if (!body.IsCompleted)
            body.ContinueWith(_ => host.Wake(), TaskContinuationOptions.ExecuteSynchronously);
        return TryFinish();
    }

    public Task NextFrame()
    {
        Interlocked.CompareExchange(ref nextFrame, new TaskCompletionSource<bool>(), null);
        return nextFrame?.Task ?? Task.CompletedTask;
    }

    public void BeginFrame()
    {
        if (Interlocked.Exchange(ref nextFrame, null) is TaskCompletionSource<bool> frame)
            Drive(() => frame.SetResult(true));
    }

    public void FinishIfDue()
    {
        if (body != null && TryFinish() is object report)
            host.Notify("finished", report);
    }

    // Awaits resume on the main thread. This goes on after the run, since the program's own
    // async methods may have been called from it.
    public override void Post(SendOrPostCallback callback, object state)
    {
        continuations.Enqueue(() => callback(state));
        host.Post(() => Resume());
    }

    public override SynchronizationContext CreateCopy() => this;

    public bool Resume()
    {
        bool found = continuations.TryDequeue(out Action continuation);
        if (found)
            Drive(continuation);
        return found;
    }

    private int Number(string name) => int.Parse(call[name], CultureInfo.InvariantCulture);

    private void Drive(Action action)
    {
        SynchronizationContext outer = SynchronizationContext.Current;
        SetSynchronizationContext(this);
        Shelter(action);
        SetSynchronizationContext(outer);
    }

    private object TryFinish()
    {
        if (!concluded && (body.IsCompleted || IsAbandoned))
            Conclude();
        if (!concluded || !(IsAbandoned || (IsSettled && continuations.IsEmpty)))
            return null;
        Interlocked.Decrement(ref Guard.Alarm);
        FlushStreams();
        restoreSurroundings();
        var report = new
        {
            run = Id,
            stop = stopLanded && reason != Reason.Ended ? reason.ToString() : null,
            value,
            resultType = ResultType,
            faults = overflow == null ? faults : Faults.Describe(overflow, assembly),
            abandoned = IsBusy,
            executeMs = Math.Min(clock.ElapsedMilliseconds, concludedAtMs),
        };
        CloseOutput();
        if (assembly != null)
            Assemblies.Unload(assembly);
        // The program's threads may keep this object for good, so it lets go of the snippet.
        (assembly, body, value, faults, overflow) = (null, null, null, null, null);
        Shields.Clear();
        return report;
    }

    private void Conclude()
    {
        concluded = true;
        stopLanded |= !body.IsCompleted;
        if (body.IsCompleted)
        {
            var flattener = new Flattener(host.Option<Func<object, object>>("ValueConverter"), Number("valueRoom"));
            Drive(() =>
            {
                try
                {
                    if (body.Exception != null)
                        faults = Faults.Describe(body.Exception.InnerException, assembly);
                    else
                        value = flattener.Describe(body.GetAwaiter().GetResult());
                }
                catch (Exception error)
                {
                    faults = Faults.Describe(error, assembly);
                }
            });
        }
        concludedAtMs = clock.ElapsedMilliseconds;
        Trip(Reason.Ended);
    }

    private static Action TakeOverSurroundings()
    {
        TextWriter output = Console.Out, error = Console.Error;
        CultureInfo culture = CultureInfo.CurrentCulture;
        string folder = Environment.CurrentDirectory;
        Console.SetOut(new ConsoleRouter("info", output));
        Console.SetError(new ConsoleRouter("error", error));
        return () =>
        {
            Console.SetOut(output);
            Console.SetError(error);
            if (CultureInfo.CurrentCulture != culture)
                CultureInfo.CurrentCulture = culture;
            if (Directory.Exists(folder))
                Environment.CurrentDirectory = folder;
        };
    }
}
