using CodeExec;

// The host behind `code-exec serve --dotnet`. Its arguments are the project and the Python.
using var host = new CodeExecHost(args[0]) { Python = args[1], StackAllowance = 2 << 20 };
host.Start();
while (host.IsRunning)
{
    host.Tick();
    host.WaitForWork(16);
}
return 1;
