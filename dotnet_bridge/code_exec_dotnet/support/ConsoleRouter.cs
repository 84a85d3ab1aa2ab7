namespace __CodeExec;

// What the program's own threads print during a run still reaches the console.
internal sealed class ConsoleRouter : TextWriter
{
    private readonly string level;
    private readonly TextWriter console;

    public ConsoleRouter(string level, TextWriter console) => (this.level, this.console) = (level, console);

    public override Encoding Encoding => Encoding.UTF8;

    public override void Write(char value) => Write(value.ToString());

    public override void Write(char[] buffer, int index, int count) => Write(new string(buffer, index, count));

    public override void WriteLine(string value) => Write(value + NewLine);

    public override void Write(string value)
    {
        if (value != null && Run.Current?.Write(level, value) != true)
            console.Write(value);
    }
}
