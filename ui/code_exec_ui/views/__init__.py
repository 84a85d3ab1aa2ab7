"""The widgets. None of them nests an event loop or waits for the editor."""
