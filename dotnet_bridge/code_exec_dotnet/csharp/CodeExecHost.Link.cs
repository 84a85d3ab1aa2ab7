#nullable disable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text;
using System.Threading;

namespace CodeExec
{
    // The link to the companion: JSON-RPC 2.0 on a loopback socket, one message a line.
    public sealed partial class CodeExecHost
    {
        private const int MaxHelloBytes = 512;
        private const int HelloTimeoutMs = 2000;
        private const int SendTimeoutMs = 10000;

        private readonly TcpListener listener = new TcpListener(IPAddress.Loopback, 0);
        private readonly object sending = new object();
        private volatile Socket link;
        private volatile bool running;

        /// <summary>Starts the companion, which announces this program when it is ready.</summary>
        public void Start()
        {
            var secret = new byte[24];
            using (var random = RandomNumberGenerator.Create())
                random.GetBytes(secret);
            string token = Convert.ToBase64String(secret);
            listener.Start();
            var command = new ProcessStartInfo(Python, "-P -m code_exec_cli.companion dotnet")
            {
                UseShellExecute = false,
                CreateNoWindow = true,
                Environment = { ["CODE_EXEC_LINK"] = $"{((IPEndPoint)listener.LocalEndpoint).Port}:{token}" },
            };
            var companion = new Process { StartInfo = command, EnableRaisingEvents = true };
            companion.Exited += (sender, args) => Dispose();
            running = true;
            try
            {
                companion.Start();
            }
            catch (Exception error)
            {
                Dispose();
                throw new IOException($"Code Exec cannot start '{Python}'. Set Python or CODE_EXEC_PYTHON.", error);
            }
            WatchAssemblies();
            new Thread(() => Serve(token)) { Name = "Code Exec link", IsBackground = true }.Start();
            new Thread(Watch) { Name = "Code Exec watchdog", IsBackground = true }.Start();
        }

        /// <summary>Stops the run that is going, and ends the companion.</summary>
        public void Dispose()
        {
            running = false;
            latest?.Trip(Reason.Cancelled);
            UnwatchAssemblies();
            listener.Stop();
            link?.Close();
            runStarted.Set();
            workArrived.Set();
        }

        private void Serve(string token)
        {
            try
            {
                while (link == null)
                    Greet(listener.AcceptSocket(), token);
                listener.Stop();
                using (var reader = new StreamReader(new NetworkStream(link), Encoding.ASCII, false, 1 << 16))
                {
                    while (running && reader.ReadLine() is string line)
                        Handle(ParseCall(line));
                }
            }
            catch (Exception error) when (IsLinkError(error))
            {
                // The companion has exited, or this host was disposed.
            }
            Dispose();
        }

        private void Greet(Socket caller, string token)
        {
            var line = new StringBuilder();
            var next = new byte[1];
            try
            {
                caller.ReceiveTimeout = HelloTimeoutMs;
                while (line.Length < MaxHelloBytes && caller.Receive(next) == 1 && next[0] != '\n')
                    line.Append((char)next[0]);
            }
            catch (SocketException)
            {
                line.Clear();
            }
            Dictionary<string, string> call = ParseCall(line.ToString());
            if (!call.TryGetValue("token", out string given) || given != token)
            {
                caller.Close();
                return;
            }
            caller.ReceiveTimeout = 0;
            caller.SendTimeout = SendTimeoutMs;
            caller.NoDelay = true;
            link = caller;
            Answer(call, Facts);
        }

        private void Answer(Dictionary<string, string> call, Func<object> result)
        {
            long id = long.Parse(call["id"], CultureInfo.InvariantCulture);
            try
            {
                Send(new { jsonrpc = "2.0", id, result = result() });
            }
            catch (Exception error)
            {
                Send(new { jsonrpc = "2.0", id, error = new { code = -32000, message = error.Message } });
            }
        }

        private void Notify(string method, object @params) => Send(new { jsonrpc = "2.0", method, @params });

        private void Send(object message)
        {
            byte[] line = Encoding.UTF8.GetBytes(AppendJson(new StringBuilder(), message).Append('\n').ToString());
            try
            {
                lock (sending)
                    link?.Send(line);
            }
            catch (Exception error) when (IsLinkError(error))
            {
                link.Close();
            }
        }

        private static bool IsLinkError(Exception error) =>
            error is SocketException || error is IOException || error is InvalidOperationException;

        // The companion sends only words, integers and base64, so punctuation alone splits a call.
        private static Dictionary<string, string> ParseCall(string line)
        {
            string[] words = line.Replace("\"params\":", "")
                .Split("{},:".ToCharArray(), StringSplitOptions.RemoveEmptyEntries);
            var call = new Dictionary<string, string>();
            for (int i = 0; i + 1 < words.Length; i += 2)
                call[words[i].Trim('"')] = words[i + 1].Trim('"');
            return call;
        }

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
}
