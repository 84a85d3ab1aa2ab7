"""What runs inside the editor. Nothing here may be imported outside it."""
