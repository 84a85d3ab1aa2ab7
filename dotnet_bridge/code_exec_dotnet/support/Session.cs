namespace __CodeExec;

// What CodeExecHost loads and hands its link to. The program is not among this assembly's
// references, so each side finds the other's members by name.
internal sealed class Session
{
    private const int SendTimeoutMs = 10000;
    private const int WatchMs = 10;

    private readonly object host;
    private readonly Socket link;
    private readonly ConcurrentQueue<Action> work;
    private readonly AutoResetEvent workArrived;
    private readonly IEnumerable<string> errors;
    private readonly AutoResetEvent runStarted = new(false);
    private readonly object sending = new();
    private readonly Func<int> stackAllowance;
    private volatile Run latest;
    private volatile bool linked = true;
    private string stoppedRunId;

    public Session(
        object host, Socket link, ConcurrentQueue<Action> work, AutoResetEvent workArrived, IEnumerable<string> errors)
    {
        (this.host, this.link, this.work, this.workArrived, this.errors) = (host, link, work, workArrived, errors);
        stackAllowance = (Func<int>)Delegate.CreateDelegate(typeof(Func<int>), host, "get_StackAllowance");
    }

    public bool IsLinked => linked;

    public int StackAllowance => stackAllowance();

    public T Option<T>(string name) => (T)host.GetType().GetProperty(name).GetValue(host);

    // Returns when the link has closed.
    public void Serve(string load, TextReader reader)
    {
        AppDomain.CurrentDomain.AssemblyLoad += OnAssemblyLoad;
        AppDomain.CurrentDomain.AssemblyResolve += Assemblies.Resolve;
        new Thread(Watch) { Name = "Code Exec watchdog", IsBackground = true }.Start();
        try
        {
            (link.SendTimeout, link.NoDelay) = (SendTimeoutMs, true);
            for (string line = load; line != null; line = reader.ReadLine())
                Handle(Json.ReadCall(line));
        }
        catch (Exception error) when (IsLinkError(error))
        {
            // The companion has exited, or the host was disposed.
        }
        finally
        {
            linked = false;
            EndRun();
            AppDomain.CurrentDomain.AssemblyLoad -= OnAssemblyLoad;
            StartWatch();
        }
    }

    public void BeginFrame() => latest?.BeginFrame();

    public void EndFrame() => latest?.FinishIfDue();

    public void EndRun() => latest?.Trip(Reason.Cancelled);

    // False if no run caused the line.
    public bool Log(string level, string message) => Run.Current?.Write(level, message + "\n") == true;

    public void LogError(string message) => host.GetType().GetMethod("Log").Invoke(host, ["error", message]);

    public void Post(Action action)
    {
        work.Enqueue(action);
        Wake();
    }

    public void Wake() => workArrived.Set();

    public void StartWatch() => runStarted.Set();

    public void Notify(string method, object @params) => Send(new { jsonrpc = "2.0", method, @params });

    // On the link's thread, so that stopping and compiling never wait for the main thread.
    private void Handle(Dictionary<string, string> call)
    {
        switch (call["method"])
        {
            case "load":
                Answer(call, Facts);
                break;
            case "assemblies":
                Answer(call, Assemblies.List);
                break;
            case "metadata":
                Answer(call, () => Convert.ToBase64String(Assemblies.ReadMetadata(call["module"])));
                break;
            case "ping":
                Post(() => Answer(call, () => null));
                break;
            case "view":
                Post(() => Answer(call, DescribeView));
                break;
            case "run":
                var run = latest = new Run(this, call);
                if (run.Id == stoppedRunId)
                    run.Trip(Reason.Cancelled);
                Post(() => Answer(call, run.Start));
                break;
            case "answerWrite":
                if (latest?.Id == call["run"])
                    latest.AnswerWrite(Encoding.UTF8.GetString(Convert.FromBase64String(call["refusal"])));
                break;
            case "stop":
                stoppedRunId = call["run"];
                if (latest?.Id == stoppedRunId)
                    EndRun();
                break;
        }
    }

    private object Facts() => new
    {
        usings = Option<List<string>>("Usings"),
        destructiveCalls = Option<Dictionary<string, string>>("DestructiveCalls")
            .Select(call => new[] { call.Key, call.Value }),
        guards = Option<bool>("Guards"),
    };

    private object DescribeView()
    {
        var view = Option<Func<(string, IEnumerable<string>, bool)>>("View");
        var (level, selection, playing) = view?.Invoke() ?? default;
        return new { level, selection = selection?.ToList(), playing, errors };
    }

    private void OnAssemblyLoad(object sender, AssemblyLoadEventArgs args)
    {
        if (Assemblies.IsReference(args.LoadedAssembly))
            Notify("assemblyLoaded", new { });
    }

    // A thread of its own, because a snippet can starve the pool.
    private void Watch()
    {
        while (linked && runStarted.WaitOne())
        {
            do
                Thread.Sleep(WatchMs);
            while (latest?.Watch() == true);
        }
    }

    private void Answer(Dictionary<string, string> call, Func<object> result)
    {
        long id = long.Parse(call["id"], CultureInfo.InvariantCulture);
        try
        {
            Send(new { jsonrpc = "2.0", id, result = result() });
        }
        catch (Exception error)
        {
            Send(new { jsonrpc = "2.0", id, error = new { code = -32000, message = error.Message } });
        }
    }

    private void Send(object message)
    {
        byte[] line = Encoding.UTF8.GetBytes(Json.Write(message) + "\n");
        try
        {
            lock (sending)
                link.Send(line);
        }
        catch (Exception error) when (IsLinkError(error))
        {
            link.Close();
        }
    }

    private static bool IsLinkError(Exception error) =>
        error is SocketException or IOException or InvalidOperationException;
}
