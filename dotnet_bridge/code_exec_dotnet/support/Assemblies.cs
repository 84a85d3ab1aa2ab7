#if NETCOREAPP
using System.Runtime.Loader;
#endif

namespace __CodeExec;

// What snippets compile against, and how they are loaded.
internal static class Assemblies
{
    private static readonly Assembly Support = typeof(Assemblies).Assembly;

    public static bool IsReference(Assembly assembly) =>
        !assembly.IsDynamic
        && !assembly.FullName.StartsWith("CodeExec.Snippet", StringComparison.Ordinal)
        && !assembly.FullName.StartsWith("CodeExec.Support.", StringComparison.Ordinal);

    private static IEnumerable<Assembly> References() =>
        AppDomain.CurrentDomain.GetAssemblies().Where(IsReference);

    private static Assembly FindLoaded(AssemblyName name) =>
        References().LastOrDefault(
            assembly => assembly.FullName.StartsWith(name.Name + ",", StringComparison.Ordinal));

    private static string ModuleId(Assembly assembly) => assembly.ManifestModule.ModuleVersionId.ToString("N");

    public static object List() => new
    {
        loadable = LoadablePaths(),
        loaded = References().Select(assembly => new
        {
            name = assembly.GetName().Name,
            path = assembly.Location,
            module = ModuleId(assembly),
        }),
    };

    public static byte[] ReadMetadata(string module)
    {
        Assembly assembly = References().Last(candidate => ModuleId(candidate) == module);
        (IntPtr start, int length) = LocateMetadata(assembly);
        var metadata = new byte[length];
        Marshal.Copy(start, metadata, 0, length);
        GC.KeepAlive(assembly);
        return metadata;
    }

    // The runtime does not find by name what the program has loaded from memory.
    public static Assembly Resolve(object sender, ResolveEventArgs args) =>
        args.Name == Support.FullName ? Support : Run.Current == null ? null : FindLoaded(new AssemblyName(args.Name));

#if NETCOREAPP
    private const int UnloadsPerCollection = 50;

    private static int unloads;

    private static IEnumerable<string> LoadablePaths() =>
        (AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES") as string ?? "").Split(Path.PathSeparator);

    private static unsafe (IntPtr, int) LocateMetadata(Assembly assembly)
    {
        System.Reflection.Metadata.AssemblyExtensions.TryGetRawMetadata(assembly, out byte* start, out int length);
        return ((IntPtr)start, length);
    }

    public static Assembly Load(string image, bool shareable) =>
        new SnippetContext().LoadFromStream(new MemoryStream(Convert.FromBase64String(image)));

    public static void Unload(Assembly assembly)
    {
        AssemblyLoadContext.GetLoadContext(assembly).Unload();
        // The collector does not see the native memory that unloaded code holds until it runs.
        if (++unloads % UnloadsPerCollection == 0)
            GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: false);
    }

    private sealed class SnippetContext : AssemblyLoadContext
    {
        public SnippetContext() : base("CodeExec.Snippet", isCollectible: true) { }

        // The program may live in a context of its own, as an engine's scripts do. Two contexts
        // are always there: the default one and this assembly's.
        protected override Assembly Load(AssemblyName name) =>
            name.FullName == Support.FullName ? Support
            : All.Count(context => context is not SnippetContext) > 2 ? FindLoaded(name)
            : null;
    }
#else
    private const int CliHeaderSize = 72;

    private static readonly Dictionary<string, Assembly> shared = new();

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
    public static Assembly Load(string image, bool shareable)
    {
        byte[] bytes = Convert.FromBase64String(image);
        using var hash = System.Security.Cryptography.SHA256.Create();
        string key = Convert.ToBase64String(hash.ComputeHash(bytes));
        if (!shared.TryGetValue(key, out Assembly assembly))
            assembly = Assembly.Load(bytes);
        if (shareable)
            shared[key] = assembly;
        return assembly;
    }

    public static void Unload(Assembly assembly) { }
#endif
}
