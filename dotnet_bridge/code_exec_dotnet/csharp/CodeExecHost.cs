#nullable disable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

namespace CodeExec
{
    /// <summary>
    /// Lets agents and the panel run C# in this program. Call <see cref="Start"/> once and
    /// <see cref="Tick"/> every frame. A companion process compiles; this class loads and invokes.
    /// </summary>
    public sealed partial class CodeExecHost : IDisposable
    {
        private const int MaxErrors = 20;

        private readonly string project;
        private readonly ConcurrentQueue<Action> work = new ConcurrentQueue<Action>();
        private readonly ConcurrentQueue<string> errors = new ConcurrentQueue<string>();
        private readonly AutoResetEvent workArrived = new AutoResetEvent(false);
        private volatile Run latest;
        private string stoppedRunId;
        private bool ticking;

        /// <param name="project">The folder that holds the snippets and the history.</param>
        public CodeExecHost(string project) => this.project = Path.GetFullPath(project);

        /// <summary>The Python in which Code Exec is installed.</summary>
        public string Python { get; set; } =
            Environment.GetEnvironmentVariable("CODE_EXEC_PYTHON") ?? "python";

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

        /// <summary>False once the companion has exited or the host is disposed.</summary>
        public bool IsRunning => running;

        /// <summary>Call on the main thread, every frame. A snippet may re-enter it.</summary>
        public void Tick()
        {
            if (ticking)
                return;
            ticking = true;
            try
            {
                Run run = latest;
                run?.BeginFrame();
                // What arrives during this frame waits for the next, so that a frame always ends.
                for (int count = work.Count; count > 0 && work.TryDequeue(out Action action); count--)
                    action();
                latest?.FinishIfDue();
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
            if (Run.Current?.Write(level, message + "\n") == true || level != "error")
                return;
            errors.Enqueue(message);
            if (errors.Count > MaxErrors)
                errors.TryDequeue(out _);
        }

        private void Post(Action action)
        {
            work.Enqueue(action);
            workArrived.Set();
        }

        private object Facts() => new
        {
            project,
            engineVersion = RuntimeInformation.FrameworkDescription,
            usings = Usings,
            destructiveCalls = DestructiveCalls.Select(call => new[] { call.Key, call.Value }),
            guards = Guards,
        };

        private object DescribeView()
        {
            var view = View?.Invoke() ?? default;
            return new { level = view.Level, selection = view.Selection?.ToList(), playing = view.Playing, errors };
        }

        // On the link's thread, so that stopping and compiling never wait for the main thread.
        private void Handle(Dictionary<string, string> call)
        {
            switch (call["method"])
            {
                case "assemblies":
                    Answer(call, ListAssemblies);
                    break;
                case "metadata":
                    Answer(call, () => Convert.ToBase64String(ReadMetadata(call["module"])));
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
                case "stop":
                    stoppedRunId = call["run"];
                    if (latest?.Id == stoppedRunId)
                        latest.Trip(Reason.Cancelled);
                    break;
            }
        }
    }
}
