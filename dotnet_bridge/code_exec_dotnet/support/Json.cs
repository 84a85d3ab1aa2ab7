namespace __CodeExec;

// Mono has no JSON library.
internal static class Json
{
    // The companion sends only words, integers and base64, so punctuation alone splits a call.
    public static Dictionary<string, string> ReadCall(string line)
    {
        string[] words = line.Replace("\"params\":", "")
            .Split("{},:".ToCharArray(), StringSplitOptions.RemoveEmptyEntries);
        var call = new Dictionary<string, string>();
        for (int i = 0; i + 1 < words.Length; i += 2)
            call[words[i].Trim('"')] = words[i + 1].Trim('"');
        return call;
    }

    public static string Write(object message) => AppendJson(new StringBuilder(), message).ToString();

    private static StringBuilder AppendJson(StringBuilder json, object value)
    {
        switch (value)
        {
            case null:
                return json.Append("null");
            case bool flag:
                return json.Append(flag ? "true" : "false");
            case string text:
                return AppendJsonString(json, text);
            case IFormattable integer:
                return json.Append(integer.ToString(null, CultureInfo.InvariantCulture));
            case IEnumerable items:
                json.Append('[');
                foreach (object item in items)
                    AppendJson(json, item).Append(',');
                return CloseJson(json, ']');
            default:
                json.Append('{');
                foreach (var property in value.GetType().GetProperties())
                {
                    AppendJsonString(json, property.Name).Append(':');
                    AppendJson(json, property.GetValue(value)).Append(',');
                }
                return CloseJson(json, '}');
        }
    }

    private static StringBuilder AppendJsonString(StringBuilder json, string text)
    {
        json.Append('"');
        foreach (char c in text)
        {
            if (c == '\n')
                json.Append("\\n");
            else if (c < ' ' || c == '"' || c == '\\' || char.IsSurrogate(c))
                json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
            else
                json.Append(c);
        }
        return json.Append('"');
    }

    private static StringBuilder CloseJson(StringBuilder json, char bracket)
    {
        if (json[json.Length - 1] == ',')
            json.Length--;
        return json.Append(bracket);
    }
}
