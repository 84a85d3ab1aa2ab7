namespace __CodeExec;

/// <summary>What every snippet can call, also in the spelling of the other languages.</summary>
public static class Snippet
{
    private static Run Run => Run.Current ?? throw new InvalidOperationException("The run has ended.");

    /// <summary>Gives the main thread back to the program until its next frame.</summary>
    public static Task NextFrame() => Run.NextFrame();

    /// <summary>Tells whoever watches the run how far it is.</summary>
    public static void Progress(double done, double total, string message = "")
    {
        if (double.IsNaN(done - total) || double.IsInfinity(done - total))
            throw new ArgumentException("Progress takes finite numbers.");
        Run.SetProgress(done, total, message ?? "");
    }

    /// <summary>Adds a picture of the viewport to the reply.</summary>
    public static Task<string> Screenshot()
    {
        byte[] png = Run.Host.Option<Func<byte[]>>("Screenshot")?.Invoke()
            ?? throw new NotSupportedException("This host has no viewport to take a screenshot of.");
        return Task.FromResult($"<screenshot {Run.AddImage(png)}>");
    }

    public static Task next_frame() => NextFrame();

    public static void progress(double done, double total, string message = "") =>
        Progress(done, total, message);

    public static Task<string> screenshot() => Screenshot();
}
