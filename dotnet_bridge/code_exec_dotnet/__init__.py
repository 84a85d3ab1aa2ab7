"""C# for .NET and Mono hosts. Only `frontend` needs pythonnet, and only once it is loaded."""
