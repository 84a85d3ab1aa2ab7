#nullable disable
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace CodeExec
{
    public sealed partial class CodeExecHost
    {
        /// <summary>The calls that the companion compiles into a snippet. Not for use by hand.</summary>
        [EditorBrowsable(EditorBrowsableState.Never)]
        public static class Guard
        {
            private const int StackStep = 4 * 1024;
            private const int CleanupStack = 96 * 1024;
            private const int DefaultStack = 512 * 1024;

            /// <summary>Not zero while some thread has to stop. Reading it is all that a loop pays.</summary>
            /// <remarks>Not volatile, which is slow on Mono: a loop that holds a call cannot hoist it.</remarks>
            public static int Alarm;

            private static readonly AsyncLocal<bool> InCleanup = new AsyncLocal<bool>();
            private static readonly Func<int, long> StackAddress = EmitStackAddress();

            [ThreadStatic] private static long stackTop;
            [ThreadStatic] private static long stackChecked;
            [ThreadStatic] private static Blocked lockWait;

            public static object Result(string staticType, object value)
            {
                Run.Current.ResultType = staticType;
                return value;
            }

            public static void Check()
            {
                Run.NoteWork();
                if (Run.Current is Run run && run.MustStop(InCleanup.Value) && Run.CanThrowHere())
                    throw run.Stop();
            }

            public static T Checked<T>(T value)
            {
                Check();
                return value;
            }

            /// <summary>Opens every function. It returns true, so that it fits in an expression.</summary>
            public static bool Enter()
            {
                if (Alarm != 0)
                    Check();
                long here = StackAddress(0);
                if ((here < stackChecked || here > stackTop) && Overflow(here) is Exception error)
                    throw error;
                return true;
            }

            // A handler runs on top of the frames that threw, so rethrowing at each level of a deep
            // recursion would overflow the stack by itself.
            public static bool MayCatch(Exception error) => !IsStop(error) && Overflow(StackAddress(0)) == null;

            public static bool IsStop(Exception error) => Run.Current?.IsStop(error) == true;

            public static void Report(Exception error) => Run.Current?.Report(error);

            public static CleanupScope Cleanup() => new CleanupScope(InCleanup.Value);

            // A stop right after a wait that takes a lock would leave the lock taken for good.
            public static void Wait(Action wait, bool takesLock)
            {
                using (new Blocked())
                    wait();
                if (!takesLock)
                    Check();
            }

            public static T Wait<T>(Func<T> wait, bool takesLock)
            {
                T result;
                using (new Blocked())
                    result = wait();
                if (!takesLock)
                    Check();
                return result;
            }

            public static void Sleep(int millisecondsTimeout) => Wait(() => Thread.Sleep(millisecondsTimeout), false);

            public static void Sleep(TimeSpan timeout) => Wait(() => Thread.Sleep(timeout), false);

            public static IEnumerable<T> Consume<T>(IEnumerable<T> queue)
            {
                using (IEnumerator<T> items = queue.GetEnumerator())
                {
                    while (Wait(items.MoveNext, takesLock: false))
                        yield return items.Current;
                }
            }

            public static T Locking<T>(T gate)
            {
                lockWait = gate == null ? null : new Blocked();
                return gate;
            }

            public static void Locked() => lockWait.Dispose();

            /// <summary>Waits for a task, and meanwhile runs the continuations that it may need.</summary>
            public static T Finished<T>(T task) where T : Task
            {
                while (task?.IsCompleted == false)
                {
                    Check();
                    if (!(SynchronizationContext.Current is Run run && run.Resume()))
                        Task.WaitAny(new Task[] { task }, 1);
                }
                return task;
            }

            public static void WaitAll(params Task[] tasks) => WaitAll(tasks.AsEnumerable());

            public static void WaitAll(IEnumerable<Task> tasks) => Finished(Task.WhenAll(tasks)).Wait();

            public static Task Heed(Task task) => task?.IsCompleted != false ? task : UnlessStopped(task).Unwrap();

            public static Task<T> Heed<T>(Task<T> task) =>
                task?.IsCompleted != false ? task : UnlessStopped(task).Unwrap();

            /// <summary>Ties the callback of a thread, a timer or the pool to the run.</summary>
            public static Action Shield(Action callback) =>
                Run.Current is Run run ? () => run.Shelter(callback) : callback;

            public static Action<T> Shield<T>(Action<T> callback) =>
                Run.Current is Run run ? state => run.Shelter(() => callback(state)) : callback;

            public static Action<T, U> Shield<T, U>(Action<T, U> callback) =>
                Run.Current is Run run ? (first, second) => run.Shelter(() => callback(first, second)) : callback;

            /// <summary>A thread that is stuck must not keep the program from exiting.</summary>
            public static Thread Background(Thread thread)
            {
                thread.IsBackground = true;
                return thread;
            }

            public static T NoInput<T>() =>
                throw new InvalidOperationException("A snippet has no console input. Pass it parameters.");

            public static int StackSize(int asked) => Math.Max(asked, 2 * (Allowance + CleanupStack));

            /// <summary>Ties a timer or a child process to the run.</summary>
            public static T Own<T>(T resource) where T : IDisposable
            {
                if (resource != null)
                    Run.Current?.Owned.Enqueue(resource);
                return resource;
            }

            internal static void RecheckStack() => stackChecked = long.MaxValue;

            private static int Allowance => Run.Current?.Host.StackAllowance ?? DefaultStack;

            // Addresses are compared because Mono's own check does not notice a full stack.
            private static Exception Overflow(long here)
            {
                Run.NoteWork();
                stackTop = Math.Max(stackTop, here);
                long room = Allowance - (stackTop - here);
                long spare = InCleanup.Value ? CleanupStack : 0;
                if (room + spare > 0 && RuntimeHelpers.TryEnsureSufficientExecutionStack())
                {
                    stackChecked = here - Math.Min(room, StackStep);
                    return null;
                }
                var error = new InsufficientExecutionStackException("The recursion is too deep.");
                Run.Current?.Overflow(error);
                return error;
            }

            // Emitted, because taking an address would need unsafe code.
            private static Func<int, long> EmitStackAddress()
            {
                var method = new DynamicMethod("StackAddress", typeof(long), new[] { typeof(int) }, typeof(Guard));
                ILGenerator code = method.GetILGenerator();
                code.Emit(OpCodes.Ldarga_S, (byte)0);
                code.Emit(OpCodes.Conv_U8);
                code.Emit(OpCodes.Ret);
                return (Func<int, long>)method.CreateDelegate(typeof(Func<int, long>));
            }

            private static Task<T> UnlessStopped<T>(T task) where T : Task
            {
                Run run = Run.Current;
                var outcome = new TaskCompletionSource<T>();
                // Stopped from the pool, so that the watchdog never resumes a snippet's code itself.
                Action stop = () => run.Spawn(() => outcome.TrySetException(new StopException()));
                run?.Waits.TryAdd(stop, InCleanup.Value);
                task.ContinueWith(_ => outcome.TrySetResult(task), TaskContinuationOptions.ExecuteSynchronously);
                outcome.Task.ContinueWith(
                    _ => run?.Waits.TryRemove(stop, out bool _), TaskContinuationOptions.ExecuteSynchronously);
                return outcome.Task;
            }

            public readonly struct CleanupScope : IDisposable
            {
                private readonly bool outer;

                internal CleanupScope(bool outer) => (this.outer, InCleanup.Value) = (outer, true);

                public void Dispose() => InCleanup.Value = outer;
            }

            // A thread is interrupted only inside a wait of the snippet's, never in the program's code.
            private sealed class Blocked : IDisposable
            {
                private const int Waiting = 0, Interrupting = 1, Interrupted = 2, Over = 3;

                private readonly Thread thread = Thread.CurrentThread;
                private readonly Run run = Run.Current;
                private int state;

                public Blocked()
                {
                    Check();
                    if (run != null && Run.CanThrowHere())
                        run.Waits.TryAdd(Interrupt, InCleanup.Value);
                }

                public void Dispose()
                {
                    if (Interlocked.CompareExchange(ref state, Over, Waiting) != Waiting)
                        DiscardInterrupt();
                    run?.Waits.TryRemove(Interrupt, out _);
                }

                private void Interrupt()
                {
                    if (Interlocked.CompareExchange(ref state, Interrupting, Waiting) != Waiting)
                        return;
                    thread.Interrupt();
                    Volatile.Write(ref state, Interrupted);
                    run.Waits.TryRemove(Interrupt, out _);
                }

                // If the wait ended by itself, the interrupt is still pending and would hit the program.
                private void DiscardInterrupt()
                {
                    while (Volatile.Read(ref state) != Interrupted)
                        Thread.Yield();
                    try
                    {
                        Thread.Sleep(1);
                    }
                    catch (ThreadInterruptedException)
                    {
                    }
                }
            }
        }
    }
}
