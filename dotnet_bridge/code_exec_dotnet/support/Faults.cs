namespace __CodeExec;

internal static class Faults
{
    // The companion turns a method's token and an offset into a line, so no symbols are needed.
    public static List<object> Describe(Exception error, Assembly snippet)
    {
        const int MaxFaults = 8, MaxMessageChars = 1 << 20;
        var faults = new List<object>();
        for (; error != null && faults.Count < MaxFaults; error = error.InnerException)
        {
            var frames = new List<int[]>();
            foreach (StackFrame frame in new StackTrace(error, false).GetFrames() ?? new StackFrame[0])
            {
                MethodBase method = frame?.GetMethod();
                if (snippet != null && method?.DeclaringType?.Assembly == snippet)
                    frames.Add(new[] { method.MetadataToken, frame.GetILOffset() });
            }
            string message = TextOf(error, () => error.Message);
            message = message.Substring(0, Math.Min(message.Length, MaxMessageChars));
            faults.Add(new { type = error.GetType().Name, message, frames });
        }
        return faults;
    }

    public static string TextOf(object value, Func<string> read)
    {
        try
        {
            return read() ?? "";
        }
        catch (Exception error) when (value is Exception || !Guard.IsStop(error))
        {
            return $"<{value.GetType().Name} whose text threw {error.GetType().Name}>";
        }
    }
}
