// List the loaded assemblies that have the most types.
int count = 10;

AppDomain.CurrentDomain.GetAssemblies()
    .Where(assembly => !assembly.IsDynamic)
    .Select(assembly => new { assembly.GetName().Name, Types = assembly.GetExportedTypes().Length })
    .OrderByDescending(row => row.Types)
    .Take(count)
    .ToList()
