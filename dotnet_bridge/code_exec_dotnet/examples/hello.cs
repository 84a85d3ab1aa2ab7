// Say which runtime this is.
Console.WriteLine("Hello from the main thread.");
RuntimeInformation.FrameworkDescription
