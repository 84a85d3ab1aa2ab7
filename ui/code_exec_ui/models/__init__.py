"""Models and controllers. None of them holds a widget."""
