"""What keeps a snippet from freezing, ending or changing its host.

A `Guard` belongs to a run and a `Seat` to each thread that works for it. Once the guard trips, the
watchdog has each seat's thread report its instructions (`tracing`), and that thread raises `Stop`
itself, at a place that it has checked. A thread that is blocked runs no instructions, so waits are
cut into slices (`waits`), and the main thread is also woken by a signal (`alarm`).

No exception is ever sent to a thread from outside. CPython would deliver it wherever the thread
next happens to be, which may be the host's code.
"""
