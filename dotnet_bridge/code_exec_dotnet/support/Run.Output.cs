namespace __CodeExec;

// A run's logs, progress and pictures, sent in batches while it goes on.
internal sealed partial class Run
{
    private const int BatchChars = 1 << 16;

    private readonly object writing = new object();
    private readonly StringBuilder text = new StringBuilder();
    private readonly List<object> events = new List<object>();
    private string textLevel;
    private object progress;
    private int batchedChars;
    private int images;
    private volatile bool closed;

    // False once the run has been reported.
    public bool Write(string level, string piece)
    {
        lock (writing)
        {
            if (closed)
                return false;
            if (level != textLevel)
                EndText();
            textLevel = level;
            text.Append(piece);
            batchedChars += piece.Length;
            if (batchedChars > BatchChars)
                Flush();
            return true;
        }
    }

    public void SetProgress(double done, double total, string message)
    {
        lock (writing)
            progress = new { progress = new object[] { done, total, message } };
    }

    public int AddImage(byte[] png)
    {
        lock (writing)
        {
            Add(new { image = Convert.ToBase64String(png) });
            return ++images;
        }
    }

    // An exception that nothing would have caught, such as a thread's.
    public void Report(Exception error)
    {
        if (IsStop(error))
            return;
        if (assembly is Assembly snippet)
            Add(new { faults = Faults.Describe(error, snippet) });
        else
            host.LogError($"{error.GetType().Name}: {Faults.TextOf(error, () => error.Message)}");
    }

    private void Add(object item)
    {
        lock (writing)
        {
            EndText();
            if (!closed)
                events.Add(item);
        }
    }

    private void Flush()
    {
        lock (writing)
        {
            EndText();
            if (progress != null)
                events.Add(progress);
            if (events.Count > 0 && !closed)
                host.Notify("output", new { run = Id, output = events });
            events.Clear();
            (progress, batchedChars) = (null, 0);
        }
    }

    // Not part of the report: the companion joins a line's pieces only if one thread takes them all.
    private void CloseOutput()
    {
        lock (writing)
        {
            Flush();
            closed = true;
        }
    }

    private void EndText()
    {
        if (text.Length > 0)
            events.Add(new { level = textLevel, text = text.ToString() });
        text.Clear();
    }
}
