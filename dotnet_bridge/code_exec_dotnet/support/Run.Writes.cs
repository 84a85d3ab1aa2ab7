namespace __CodeExec;

// A write waits until the companion has a copy of what it would destroy.
internal sealed partial class Run
{
    private const int AnswerPollMs = 100;

    private readonly object asking = new();
    private readonly HashSet<string> announced = new();
    private volatile TaskCompletionSource<string> answer;

    public ConcurrentQueue<IDisposable> Streams { get; } = new();

    public void BeforeWrite(string effect, string path, string destination)
    {
        lock (asking)
        {
            if (destination != null)
                announced.Clear(); // another file may now be at a path that was announced
            if (closed || announced.Contains(effect + path))
                return;
            var pending = answer = new TaskCompletionSource<string>();
            host.Notify("beforeWrite", new { run = Id, effect, path, destination });
            while (!pending.Task.Wait(AnswerPollMs))
            {
                if (!host.IsLinked)
                    throw new IOException($"{path} was not written: Code Exec's companion has exited.");
            }
            if (pending.Task.Result is { Length: > 0 } refusal)
                throw new UnauthorizedAccessException(refusal);
            if (destination == null)
                announced.Add(effect + path);
        }
    }

    // An empty refusal lets the write go ahead.
    public void AnswerWrite(string refusal) => answer?.TrySetResult(refusal);

    private void FlushStreams()
    {
        while (Streams.TryDequeue(out IDisposable opened))
        {
            try
            {
                // One that is closed cannot seek. Nor can a pipe, where flushing might block.
                if (opened is StreamWriter { BaseStream.CanSeek: true } writer)
                    writer.Flush();
                else if (opened is FileStream { CanSeek: true, CanWrite: true } stream)
                    stream.Flush();
            }
            catch (Exception error) when (error is IOException or InvalidOperationException)
            {
                // The disk is full, or another thread is using it.
            }
        }
    }
}
