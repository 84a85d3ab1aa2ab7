namespace __CodeExec;

// A result as plain data, copied only as far as it can be shown. The companion formats it.
internal sealed class Flattener
{
    private const int MaxNesting = 102; // past what the companion shows, also for dictionaries

    private readonly Func<object, object> converter;
    private readonly List<object> open = new List<object>();
    private long room;
    private long size;

    public Flattener(Func<object, object> converter, int room) =>
        (this.converter, this.room) = (converter, room);

    // `size` is the length of a text, or the number of items.
    public object Describe(object value) => new { data = Copy(value), cut = room < 0, size };

    private static bool IsNumber(object value) =>
        !(value is Enum) && Convert.GetTypeCode(value) is var code
        && code >= TypeCode.SByte && code <= TypeCode.Decimal;

    private static bool IsGeneric(Type type, Type definition) =>
        type.IsGenericType && type.GetGenericTypeDefinition() == definition;

    private static Type CollectionInterface(Type type) => type.GetInterfaces().FirstOrDefault(
        face => IsGeneric(face, typeof(ICollection<>)) || IsGeneric(face, typeof(IReadOnlyCollection<>)));

    private static object Property(object owner, string name) =>
        owner.GetType().GetProperty(name).GetValue(owner);

    private object Copy(object original)
    {
        // A pair needs both of its halves, but nothing below them.
        if (room < 0)
            return "...";
        object value = Converted(original);
        room -= 2;
        if (value == null || value is bool)
            return value;
        if (value is string text)
            return Fit(text);
        if (IsNumber(value))
        {
            string format = value is float || value is double ? "R" : null;
            return new { number = ((IFormattable)value).ToString(format, CultureInfo.InvariantCulture) };
        }
        if (open.Any(outer => ReferenceEquals(outer, original)))
            return "<cycle>";
        if (open.Count > MaxNesting)
            return null;
        open.Add(original);
        object copy = CopyObject(value, value.GetType());
        open.RemoveAt(open.Count - 1);
        return copy;
    }

    private object CopyObject(object value, Type type)
    {
        if (value is ITuple tuple)
            return CopyItems(Enumerable.Range(0, tuple.Length).Select(i => tuple[i]), tuple.Length);
        if (IsGeneric(type, typeof(KeyValuePair<,>)) || value is DictionaryEntry)
            return CopyItems(new[] { Property(value, "Key"), Property(value, "Value") }, 2);
        if (type.Name.Contains("AnonymousType"))
            return CopyMembers([.. type.GetProperties().Select(member => (member.Name, member.GetValue(value)))]);
        if (type.GetInterfaces().FirstOrDefault(face => IsGeneric(face, typeof(IGrouping<,>))) is Type group)
        {
            object key = group.GetProperty("Key").GetValue(value);
            return CopyMembers([("Key", key), ("Items", ((IEnumerable)value).Cast<object>().ToList())]);
        }
        // Such a document is a collection too, but only its text tells a number from a string.
        if (type.Namespace is "System.Text.Json.Nodes" or "Newtonsoft.Json.Linq")
            return Fit(value.ToString());
        if (value is Array grid && grid.Rank > 1)
            return CopyGrid(grid, new int[0]);
        Type generic = value is IEnumerable ? CollectionInterface(type) : null;
        if (generic != null || value is ICollection)
        {
            int count = (value as ICollection)?.Count ?? (int)generic.GetProperty("Count").GetValue(value);
            List<object> items = CopyItems((IEnumerable)value, count);
            bool isMap = value is IDictionary || type.GetInterfaces().Any(
                face => IsGeneric(face, typeof(IDictionary<,>))
                    || IsGeneric(face, typeof(IReadOnlyDictionary<,>)));
            return isMap ? new { pairs = items } : (object)items;
        }
        string text = Faults.TextOf(value, () => Convert.ToString(value, CultureInfo.InvariantCulture));
        bool isLazy = value is IEnumerable && text == type.ToString();
        return Fit(isLazy ? "<lazy sequence; add .ToList() to see its items>" : text);
    }

    private object CopyMembers(List<(string, object)> members) => new { pairs = CopyItems(members, members.Count) };

    private object CopyGrid(Array grid, int[] place)
    {
        if (place.Length == grid.Rank)
            return Copy(grid.GetValue(place));
        room -= 2;
        var rows = Enumerable.Range(grid.GetLowerBound(place.Length), grid.GetLength(place.Length));
        var copy = rows.TakeWhile(_ => room >= 0)
            .Select(row => CopyGrid(grid, place.Append(row).ToArray()))
            .ToList();
        size = grid.Length;
        return copy;
    }

    private List<object> CopyItems(IEnumerable items, int count)
    {
        var copy = new List<object>();
        foreach (object item in items)
        {
            if (room < 0 && copy.Count >= 2)
                break;
            copy.Add(Copy(item));
        }
        size = count;
        return copy;
    }

    private string Fit(string text)
    {
        int shown = (int)Math.Min(text.Length, Math.Max(room, 0));
        room -= size = text.Length;
        return text.Substring(0, shown);
    }

    private object Converted(object value)
    {
        try
        {
            return converter == null || value == null ? value : converter(value);
        }
        catch (Exception error) when (!Guard.IsStop(error))
        {
            return value; // A converter that fails must not cost the author their result.
        }
    }
}
