"""The Python language: compiling a snippet, running it, and reporting on it."""
