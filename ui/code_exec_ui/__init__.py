"""The panel. `app` opens it, `models` holds what it knows, and `views` shows that."""
