// A program with live objects and every hook, for .NET and for Mono. GAME_* variables vary it.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using CodeExec;

namespace Game
{
    public class Node
    {
        public string Name;
        public int Health = 100;

        public Node(string name) => Name = name;
    }

    public static class World
    {
        public static readonly List<Node> Nodes = new List<Node> { new Node("Hero"), new Node("Tree") };
        public static readonly List<string> Marks = new List<string>();
        public static readonly object Gate = new object();
        public static readonly int MainThread = Environment.CurrentManagedThreadId;
        public static CodeExecHost Host;
        public static WeakReference Watched;
        public static int Frame;
        public static int Counter;
        public static Action OnFrame;
        public static Action Resume;

        /// <summary>Finds the <see cref="Node"/> of that name.</summary>
        public static Node Find(string name) => Nodes.First(node => node.Name == name);

        public static void Wipe() => Nodes.Clear();

        public static void Mark(string mark)
        {
            lock (Marks)
                Marks.Add(mark);
        }

        public static Assembly LoadFromMemory(string path) => Assembly.Load(File.ReadAllBytes(path));

        // Sleeps where no guard reaches, as an engine's own code does.
        public static void BlockUntil(string file)
        {
            while (!File.Exists(file))
                Thread.Sleep(10);
        }

        public static void StallNextFrame(string file) => OnFrame = () =>
        {
            OnFrame = null;
            BlockUntil(file);
        };

        public static void CallFromWorker(string file, Action callback) => new Thread(() =>
        {
            BlockUntil(file);
            callback();
        }) { IsBackground = true }.Start();

        public static async Task SaveLater()
        {
            await Task.Delay(200);
            Mark("saved");
        }
    }

    public static class Program
    {
        public static void Main(string[] args)
        {
            int Setting(string name, int usual) =>
                int.TryParse(Environment.GetEnvironmentVariable(name), out int value) ? value : usual;

            using var host = World.Host = new CodeExecHost(args[0])
            {
                Usings = { "Game" },
                DestructiveCalls = { ["Game.World.Wipe"] = "wipes the world" },
                Guards = Setting("GAME_GUARDS", 1) == 1,
                ValueConverter = value => value is Node node ? $"/World/{node.Name.Trim()}" : value,
                Screenshot = () => new byte[] { 1, 2, 3 },
                View = () => ("Forest", new[] { "/World/Hero" }, true),
            };
            host.Start();
            while (host.IsRunning)
            {
                World.Frame++;
                World.OnFrame?.Invoke();
                host.Tick();
                Thread.Sleep(Setting("GAME_FRAME_MS", 2));
            }
        }
    }
}

namespace Game.Ui { public class Widget { } }
namespace Game.Tools { public class Widget { } }
namespace Game.Combat { public static class Blows { public static int Hit(this Node node) => node.Health - 1; } }
namespace Game.Text { public static class Words { public static int Hit(this string word) => 0; } }
namespace Internal.Plumbing { public class Secret { } }
