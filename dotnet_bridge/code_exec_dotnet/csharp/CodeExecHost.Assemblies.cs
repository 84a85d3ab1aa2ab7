#nullable disable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
#if NETCOREAPP
using System.Reflection.Emit;
using System.Runtime.Loader;
#endif

namespace CodeExec
{
    // What snippets compile against, and how they are loaded. Only this part differs on Mono.
    public sealed partial class CodeExecHost
    {
        private const string SnippetPrefix = "CodeExec.Snippet";

        private static bool IsSnippet(Assembly assembly) =>
            assembly.FullName.StartsWith(SnippetPrefix, StringComparison.Ordinal);

        private static bool IsReference(Assembly assembly) => !assembly.IsDynamic && !IsSnippet(assembly);

        private static IEnumerable<Assembly> References() =>
            AppDomain.CurrentDomain.GetAssemblies().Where(IsReference);

        private static Assembly FindLoaded(AssemblyName name) =>
            References().LastOrDefault(
                assembly => assembly.FullName.StartsWith(name.Name + ",", StringComparison.Ordinal));

        private static string ModuleId(Assembly assembly) => assembly.ManifestModule.ModuleVersionId.ToString("N");

        private static object ListAssemblies() => new
        {
            loadable = LoadablePaths(),
            loaded = References().Select(assembly => new
            {
                name = assembly.GetName().Name,
                path = assembly.Location,
                module = ModuleId(assembly),
            }),
        };

        private static byte[] ReadMetadata(string module)
        {
            Assembly assembly = References().Last(candidate => ModuleId(candidate) == module);
            (IntPtr start, int length) = LocateMetadata(assembly);
            var metadata = new byte[length];
            Marshal.Copy(start, metadata, 0, length);
            GC.KeepAlive(assembly);
            return metadata;
        }

        private void WatchAssemblies()
        {
            AppDomain.CurrentDomain.AssemblyLoad += OnAssemblyLoad;
            AppDomain.CurrentDomain.AssemblyResolve += OnAssemblyResolve;
        }

        private void UnwatchAssemblies()
        {
            AppDomain.CurrentDomain.AssemblyLoad -= OnAssemblyLoad;
            AppDomain.CurrentDomain.AssemblyResolve -= OnAssemblyResolve;
        }

        private void OnAssemblyLoad(object sender, AssemblyLoadEventArgs args)
        {
            if (IsReference(args.LoadedAssembly))
                Notify("assemblyLoaded", new { });
        }

        // The runtime does not find by name what the program has loaded from memory.
        private static Assembly OnAssemblyResolve(object sender, ResolveEventArgs args) =>
            Run.Current == null ? null : FindLoaded(new AssemblyName(args.Name));

#if NETCOREAPP
        private const int UnloadsPerCollection = 50;

        private int unloads;

        private delegate bool RawMetadataGetter(Assembly assembly, out IntPtr start, out int length);

        private static IEnumerable<string> LoadablePaths() =>
            (AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES") as string ?? "").Split(Path.PathSeparator);

        // Emitted, because a direct call takes a pointer and would need unsafe code.
        private static (IntPtr, int) LocateMetadata(Assembly assembly)
        {
            Type[] parameters = { typeof(Assembly), typeof(IntPtr).MakeByRefType(), typeof(int).MakeByRefType() };
            var getter = new DynamicMethod("GetRawMetadata", typeof(bool), parameters);
            ILGenerator code = getter.GetILGenerator();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Ldarg_1);
            code.Emit(OpCodes.Ldarg_2);
            Type extensions = typeof(System.Reflection.Metadata.AssemblyExtensions);
            code.Emit(OpCodes.Call, extensions.GetMethod("TryGetRawMetadata"));
            code.Emit(OpCodes.Ret);
            getter.CreateDelegate<RawMetadataGetter>()(assembly, out IntPtr start, out int length);
            return (start, length);
        }

        private Assembly Load(string image, bool shareable) =>
            new SnippetContext().LoadFromStream(new MemoryStream(Convert.FromBase64String(image)));

        private void Unload(Assembly assembly)
        {
            AssemblyLoadContext.GetLoadContext(assembly).Unload();
            // The collector does not see the native memory that unloaded code holds until it runs.
            if (++unloads % UnloadsPerCollection == 0)
                GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: false);
        }

        private sealed class SnippetContext : AssemblyLoadContext
        {
            public SnippetContext() : base(SnippetPrefix, isCollectible: true) { }

            // The program may live in a context of its own, as an engine's scripts do.
            protected override Assembly Load(AssemblyName name) =>
                All.Where(context => !(context is SnippetContext)).Skip(1).Any() ? FindLoaded(name) : null;
        }
#else
        private const int CliHeaderSize = 72;

        private readonly Dictionary<string, Assembly> shared = new Dictionary<string, Assembly>();

        private static IEnumerable<string> LoadablePaths() => Directory.GetFiles(
            Path.GetDirectoryName(typeof(object).Assembly.Location), "*.dll", SearchOption.AllDirectories);

        [DllImport("__Internal", EntryPoint = "mono_image_rva_map")]
        private static extern IntPtr MapAddress(IntPtr image, int relativeAddress);

        // Compilers put the CLI header, which points to the metadata, at one of two addresses.
        private static (IntPtr, int) LocateMetadata(Assembly assembly)
        {
            Module module = assembly.ManifestModule;
            FieldInfo handle = module.GetType().GetField("_impl", BindingFlags.Instance | BindingFlags.NonPublic);
            var image = (IntPtr)handle.GetValue(module);
            IntPtr header = new[] { 0x2008, 0x2000 }
                .Select(address => MapAddress(image, address))
                .First(start => start != IntPtr.Zero && Marshal.ReadInt32(start) == CliHeaderSize);
            return (MapAddress(image, Marshal.ReadInt32(header, 8)), Marshal.ReadInt32(header, 12));
        }

        // Mono never unloads, so identical code is loaded once, unless it keeps static state.
        private Assembly Load(string image, bool shareable)
        {
            if (!shared.TryGetValue(image, out Assembly assembly))
                assembly = Assembly.Load(Convert.FromBase64String(image));
            if (shareable)
                shared[image] = assembly;
            return assembly;
        }

        private void Unload(Assembly assembly) { }
#endif
    }
}
