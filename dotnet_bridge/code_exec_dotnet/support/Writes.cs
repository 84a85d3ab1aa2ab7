namespace __CodeExec;

/// <summary>Compiled into a snippet ahead of each write to a file. Not for use by hand.</summary>
public static class Writes
{
    public static void Overwrite(string path) => Announce("overwrite", path);

    public static void Amend(string path) => Announce("amend", path);

    // Without `recursive`, a folder goes only if it is empty.
    public static void Remove(string path, bool recursive = false) =>
        Announce(recursive || !Directory.Exists(path) ? "remove" : "amend", path);

    public static void Move(string path, string destination)
    {
        if (FullPath(destination) is string full)
            Announce("remove", path, full);
    }

    public static void Replace(string path, string destination, string backup)
    {
        Move(destination, backup);
        Move(path, destination);
    }

    /// <summary>Takes the arguments of any call that opens a file, in any order.</summary>
    public static void Open(params object[] arguments)
    {
        var (mode, access) = (FileMode.Create, FileAccess.ReadWrite);
        foreach (object argument in arguments)
        {
            if (argument is FileMode givenMode)
                mode = givenMode;
            else if (argument is FileAccess givenAccess)
                access = givenAccess;
#if NETCOREAPP
            else if (argument is FileStreamOptions options)
                (mode, access) = (options.Mode, options.Access);
#endif
        }
        // Only a StreamWriter has `append`, and it has no mode.
        if (!arguments.OfType<FileMode>().Any() && arguments.Contains(true))
            mode = FileMode.Append;
        if (mode == FileMode.Open && access == FileAccess.Read)
            return;
        bool isHarmless = mode is FileMode.Append or FileMode.CreateNew || access == FileAccess.Read;
        Announce(isHarmless ? "amend" : "overwrite", arguments.OfType<string>().FirstOrDefault());
    }

    public static Arguments Opening(out Arguments arguments) => arguments = new Arguments();

    /// <summary>What a stream still buffers when the run ends is the run's, so it is flushed.</summary>
    public static T Opened<T>(T stream) where T : IDisposable
    {
        Run.Current?.Streams.Enqueue(stream);
        return stream;
    }

    private static void Announce(string effect, string path, string destination = null)
    {
        if (Run.Current is Run run && FullPath(path) is string full)
            run.BeforeWrite(effect, full, destination);
    }

    // Null for a path that the call itself is about to refuse, in its own words.
    private static string FullPath(string path)
    {
        try
        {
            return Path.GetFullPath(path);
        }
        catch (Exception error) when (error is ArgumentException or IOException or NotSupportedException)
        {
            return null;
        }
    }

    /// <summary>Collects the arguments of a constructor, and announces it at the last.</summary>
    public sealed class Arguments
    {
        private readonly List<object> values = new();

        public T Next<T>(T value)
        {
            values.Add(value);
            return value;
        }

        public T Last<T>(T value)
        {
            values.Add(value);
            Open(values.ToArray());
            return value;
        }
    }
}
