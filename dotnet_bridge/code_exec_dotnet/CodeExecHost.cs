#nullable disable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace CodeExec
{
    /// <summary>
    /// Lets agents and the panel run C# in this program. Call <see cref="Start"/> once and
    /// <see cref="Tick"/> every frame. A companion process compiles the snippets, and first of all
    /// the support assembly that runs and guards them; this class loads and invokes.
    /// </summary>
    public sealed class CodeExecHost : IDisposable
    {
        private const int MaxErrors = 20, MaxHelloBytes = 512, MaxEarlyExits = 3, PatienceMs = 2000;

        private readonly string project;
        private readonly TcpListener listener = new TcpListener(IPAddress.Loopback, 0);
        private readonly ConcurrentQueue<Action> work = new ConcurrentQueue<Action>();
        private readonly ConcurrentQueue<string> errors = new ConcurrentQueue<string>();
        private readonly AutoResetEvent workArrived = new AutoResetEvent(false);
        private volatile Action beginFrame, endFrame, endRun;
        private volatile Func<string, string, bool> logToRun;
        private volatile Socket link;
        private volatile bool running;
        private bool ticking;
        private string token;

        /// <param name="project">The folder that holds the snippets and the history.</param>
        public CodeExecHost(string project) => this.project = Path.GetFullPath(project);

        /// <summary>The Python in which Code Exec is installed.</summary>
        public string Python { get; set; } = Environment.GetEnvironmentVariable("CODE_EXEC_PYTHON") ?? "python";

        /// <summary>The namespaces that every snippet sees.</summary>
        public List<string> Usings { get; } = new List<string>
        {
            "System", "System.Collections.Generic", "System.IO", "System.Linq",
            "System.Threading", "System.Threading.Tasks",
        };

        /// <summary>More calls for the safety check: "Game.Assets.Delete", "deletes assets".</summary>
        public Dictionary<string, string> DestructiveCalls { get; } = new Dictionary<string, string>();

        /// <summary>Without guards, nothing can stop a loop, a wait or a runaway recursion.</summary>
        public bool Guards { get; set; } = true;

        /// <summary>The bytes of stack that a snippet may use on each thread.</summary>
        public int StackAllowance { get; set; } = 512 * 1024;

        /// <summary>Turns an object of this program into plain data, and returns others as they are.</summary>
        public Func<object, object> ValueConverter { get; set; }

        /// <summary>Returns a PNG of the program's viewport.</summary>
        public Func<byte[]> Screenshot { get; set; }

        /// <summary>Describes what the user sees, for agents that ask.</summary>
        public Func<(string Level, IEnumerable<string> Selection, bool Playing)> View { get; set; }

        /// <summary>False once the host is disposed, or has given up on a companion that keeps exiting.</summary>
        public bool IsRunning => running;

        /// <summary>Starts the companion, which announces this program when it is ready.</summary>
        public void Start()
        {
            Process companion = Launch();
            running = true;
            new Thread(() => Keep(companion)) { Name = "Code Exec link", IsBackground = true }.Start();
        }

        /// <summary>Call on the main thread, every frame. A snippet may re-enter it.</summary>
        public void Tick()
        {
            if (ticking)
                return;
            ticking = true;
            try
            {
                beginFrame?.Invoke();
                // What arrives during this frame waits for the next, so that a frame always ends.
                for (int count = work.Count; count > 0 && work.TryDequeue(out Action action); count--)
                    action();
                endFrame?.Invoke();
            }
            finally
            {
                ticking = false;
            }
        }

        /// <summary>For a program without frames: sleeps until a request needs a tick.</summary>
        public void WaitForWork(int milliseconds) => workArrived.WaitOne(milliseconds);

        /// <summary>The hook for this program's log, on any thread: "info", "warning" or "error".</summary>
        public void Log(string level, string message)
        {
            if (logToRun?.Invoke(level, message) == true || level != "error")
                return;
            errors.Enqueue(message);
            if (errors.Count > MaxErrors)
                errors.TryDequeue(out _);
        }

        /// <summary>Stops the run that is going, and ends the companion.</summary>
        public void Dispose()
        {
            running = false;
            endRun?.Invoke();
            listener.Stop();
            link?.Close();
            workArrived.Set();
        }

        private Process Launch()
        {
            var secret = new byte[24];
            using (var random = RandomNumberGenerator.Create())
                random.GetBytes(secret);
            token = Convert.ToBase64String(secret);
            listener.Start();
            try
            {
                return Process.Start(new ProcessStartInfo(Python, "-P -m code_exec_cli.companion dotnet")
                {
                    UseShellExecute = false,
                    CreateNoWindow = true,
                    Environment = { ["CODE_EXEC_LINK"] = $"{((IPEndPoint)listener.LocalEndpoint).Port}:{token}" },
                });
            }
            catch (Exception error)
            {
                Dispose();
                throw new IOException($"Code Exec cannot start '{Python}'. Set Python or CODE_EXEC_PYTHON.", error);
            }
        }

        // Nothing may leave this thread, since that would end the program.
        private void Keep(Process companion)
        {
            try
            {
                for (int earlyExits = 0; ; companion = Launch())
                {
                    var life = Stopwatch.StartNew();
                    using (companion)
                        Serve(companion);
                    earlyExits = life.Elapsed.TotalMinutes < 1 ? earlyExits + 1 : 0;
                    if (!running || earlyExits == MaxEarlyExits)
                        throw new IOException("Its companion keeps exiting. Run `code-exec doctor`.");
                }
            }
            catch (Exception error)
            {
                if (running)
                    Console.Error.WriteLine($"Code Exec has stopped: {error.GetBaseException().Message}");
                Dispose();
            }
        }

        // JSON-RPC, one message a line: `hello`, then `load`, and the rest is for what was loaded.
        private void Serve(Process companion)
        {
            for (link = null; link == null && !companion.HasExited;)
            {
                if (listener.Server.Poll(100_000, SelectMode.SelectRead))
                    Greet(listener.AcceptSocket());
            }
            listener.Stop();
            try
            {
                using var reader = link == null ? null : new StreamReader(new NetworkStream(link, ownsSocket: true));
                if (running && reader?.ReadLine() is string load)
                {
                    Assembly support = Assembly.Load(Convert.FromBase64String(Field(load, "image")));
                    Type type = support.GetType(Field(load, "type"));
                    object session = Activator.CreateInstance(type, this, link, work, workArrived, errors);
                    T Bind<T>(string name) => (T)(object)Delegate.CreateDelegate(typeof(T), session, name);
                    // A run of the companion before may still have to unwind.
                    beginFrame += Bind<Action>("BeginFrame");
                    endFrame += Bind<Action>("EndFrame");
                    (endRun, logToRun) = (Bind<Action>("EndRun"), Bind<Func<string, string, bool>>("Log"));
                    Bind<Action<string, TextReader>>("Serve")(load, reader);
                }
            }
            catch (IOException)
            {
                // The companion has died, or this host was disposed.
            }
            if (!companion.WaitForExit(5 * PatienceMs))
                companion.Kill();
        }

        private void Greet(Socket caller)
        {
            var hello = new StringBuilder();
            var next = new byte[1];
            caller.ReceiveTimeout = PatienceMs;
            while (hello.Length < MaxHelloBytes && caller.Receive(next, 0, 1, 0, out _) == 1 && next[0] != '\n')
                hello.Append((char)next[0]);
            if (Field(hello.ToString(), "token") != token)
            {
                caller.Close();
                return;
            }
            string answer = $"{{\"jsonrpc\":\"2.0\",\"id\":{Field(hello.ToString(), "id")},\"result\":{{"
                + $"\"project\":{Quote(project)},\"engineVersion\":{Quote(RuntimeInformation.FrameworkDescription)},"
                + $"\"coreLibrary\":{Quote(typeof(object).Assembly.Location)}}}}}\n";
            caller.ReceiveTimeout = 0;
            caller.Send(Encoding.ASCII.GetBytes(answer), 0, answer.Length, 0, out _);
            link = caller;
        }

        private static string Field(string json, string name) =>
            Regex.Match(json, $"\"{name}\":\"?([^\",}}]*)").Groups[1].Value;

        private static string Quote(string text) => $"\"{string.Concat(text.Select(c => $"\\u{(int)c:x4}"))}\"";
    }
}
