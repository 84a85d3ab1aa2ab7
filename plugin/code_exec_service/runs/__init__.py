"""The way of a run: admission > scheduler > runner (the main thread) > scheduler > timeline."""
