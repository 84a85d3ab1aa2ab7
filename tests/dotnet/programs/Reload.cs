// A program that starts and disposes of its host again and again, as an engine's code reload does.
using System.Threading;
using CodeExec;

public static class Program
{
    public static void Main(string[] args)
    {
        for (int reloads = 0; reloads < 20; reloads++)
        {
            using var old = new CodeExecHost(args[0]);
            old.Start();
            Thread.Sleep(reloads * 10);
        }
        using var host = new CodeExecHost(args[0]);
        host.Start();
        while (host.IsRunning)
        {
            host.Tick();
            host.WaitForWork(16);
        }
    }
}
