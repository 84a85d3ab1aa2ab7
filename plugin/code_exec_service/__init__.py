"""What every editor shares: the run queue, the history, safety, the server and the client.

Nothing is imported here, so that a client does not pay for loading the service.
"""
