#nullable disable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace CodeExec
{
    // One run, from loading its code to its report.
    public sealed partial class CodeExecHost
    {
        private sealed partial class Run : SynchronizationContext
        {
            private readonly CodeExecHost host;
            private readonly Dictionary<string, string> call;
            private readonly ConcurrentQueue<Action> continuations = new ConcurrentQueue<Action>();
            private TaskCompletionSource<bool> nextFrame;
            private Action restoreSurroundings;
            private Assembly assembly;
            private Task<object> body;
            private object value;
            private object faults;
            private bool concluded;

            public Run(CodeExecHost host, Dictionary<string, string> call)
            {
                this.host = host;
                this.call = call;
                Id = call["run"];
                budgetMs = Number("budgetMs");
            }

            public string Id { get; }

            public CodeExecHost Host => host;

            public string ResultType { get; set; }

            // Returns the report, or null if the snippet awaits.
            public object Start()
            {
                restoreSurroundings = TakeOverSurroundings();
                clock.Start();
                host.runStarted.Set();
                Drive(() =>
                {
                    try
                    {
                        assembly = host.Load(call["image"], call["shareable"] == "true");
                        MethodInfo main = assembly.GetType("__Snippet").GetMethod("__Run");
                        Guard.Check();
                        object result = ((Func<object>)main.CreateDelegate(typeof(Func<object>)))();
                        body = main.ReturnType == typeof(object) ? Task.FromResult(result) : (Task<object>)result;
                    }
                    catch (Exception error)
                    {
                        body = Task.FromException<object>(error);
                    }
                });
                if (!body.IsCompleted)
                    body.ContinueWith(_ => host.workArrived.Set(), TaskContinuationOptions.ExecuteSynchronously);
                return TryFinish();
            }

            public Task NextFrame()
            {
                Interlocked.CompareExchange(ref nextFrame, new TaskCompletionSource<bool>(), null);
                return nextFrame?.Task ?? Task.CompletedTask;
            }

            public void BeginFrame()
            {
                if (Interlocked.Exchange(ref nextFrame, null) is TaskCompletionSource<bool> frame)
                    Drive(() => frame.SetResult(true));
            }

            public void FinishIfDue()
            {
                if (body != null && TryFinish() is object report)
                    host.Notify("finished", report);
            }

            // Awaits resume on the main thread. This goes on after the run, since the program's own
            // async methods may have been called from it.
            public override void Post(SendOrPostCallback callback, object state)
            {
                continuations.Enqueue(() => callback(state));
                host.Post(() => Resume());
            }

            public override SynchronizationContext CreateCopy() => this;

            public bool Resume()
            {
                bool found = continuations.TryDequeue(out Action continuation);
                if (found)
                    Drive(continuation);
                return found;
            }

            private int Number(string name) => int.Parse(call[name], CultureInfo.InvariantCulture);

            private void Drive(Action action)
            {
                SynchronizationContext outer = SynchronizationContext.Current;
                SetSynchronizationContext(this);
                Shelter(action);
                SetSynchronizationContext(outer);
            }

            private object TryFinish()
            {
                if (!concluded && (body.IsCompleted || IsAbandoned))
                    Conclude();
                if (!concluded || !(IsAbandoned || (IsSettled && continuations.IsEmpty)))
                    return null;
                Interlocked.Decrement(ref Guard.Alarm);
                restoreSurroundings();
                var report = new
                {
                    run = Id,
                    stop = stopLanded && reason != Reason.Ended ? reason.ToString() : null,
                    value,
                    resultType = ResultType,
                    faults = overflow == null ? faults : DescribeFaults(overflow, assembly),
                    abandoned = IsBusy,
                    executeMs = Math.Min(clock.ElapsedMilliseconds, concludedAtMs),
                    output = CloseOutput(),
                };
                if (assembly != null)
                    host.Unload(assembly);
                // The program's threads may keep this object for good, so it lets go of the snippet.
                (assembly, body, value, faults, overflow) = (null, null, null, null, null);
                return report;
            }

            private void Conclude()
            {
                concluded = true;
                stopLanded |= !body.IsCompleted;
                if (body.IsCompleted)
                {
                    var flattener = new Flattener(host.ValueConverter, Number("valueRoom"));
                    Drive(() =>
                    {
                        try
                        {
                            if (body.Exception != null)
                                faults = DescribeFaults(body.Exception.InnerException, assembly);
                            else
                                value = flattener.Describe(body.GetAwaiter().GetResult());
                        }
                        catch (Exception error)
                        {
                            faults = DescribeFaults(error, assembly);
                        }
                    });
                }
                concludedAtMs = clock.ElapsedMilliseconds;
                Trip(Reason.Ended);
            }

            private static Action TakeOverSurroundings()
            {
                TextWriter output = Console.Out, error = Console.Error;
                CultureInfo culture = CultureInfo.CurrentCulture;
                string folder = Environment.CurrentDirectory;
                Console.SetOut(new ConsoleRouter("info", output));
                Console.SetError(new ConsoleRouter("error", error));
                return () =>
                {
                    Console.SetOut(output);
                    Console.SetError(error);
                    if (CultureInfo.CurrentCulture != culture)
                        CultureInfo.CurrentCulture = culture;
                    if (Directory.Exists(folder))
                        Environment.CurrentDirectory = folder;
                };
            }
        }

        // The companion turns a method's token and an offset into a line, so no symbols are needed.
        private static List<object> DescribeFaults(Exception error, Assembly snippet)
        {
            const int MaxFaults = 8, MaxMessageChars = 1 << 20;
            var faults = new List<object>();
            for (; error != null && faults.Count < MaxFaults; error = error.InnerException)
            {
                var frames = new List<int[]>();
                MethodBase callee = null;
                foreach (StackFrame frame in new StackTrace(error, false).GetFrames() ?? new StackFrame[0])
                {
                    MethodBase method = frame?.GetMethod();
                    // A guarded wait runs in a lambda, which the author did not write.
                    if (method?.DeclaringType == typeof(Guard) && method.Name == nameof(Guard.Wait) && callee != null)
                        frames.RemoveAt(frames.Count - 1);
                    callee = snippet != null && method?.DeclaringType?.Assembly == snippet ? method : null;
                    if (callee != null)
                        frames.Add(new[] { method.MetadataToken, frame.GetILOffset() });
                }
                string message = TextOf(error, () => error.Message);
                message = message.Substring(0, Math.Min(message.Length, MaxMessageChars));
                faults.Add(new { type = error.GetType().Name, message, frames });
            }
            return faults;
        }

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
                byte[] png = Run.Host.Screenshot?.Invoke()
                    ?? throw new NotSupportedException("This host has no viewport to take a screenshot of.");
                return Task.FromResult($"<screenshot {Run.AddImage(png)}>");
            }

            public static Task next_frame() => NextFrame();

            public static void progress(double done, double total, string message = "") =>
                Progress(done, total, message);

            public static Task<string> screenshot() => Screenshot();
        }
    }
}
