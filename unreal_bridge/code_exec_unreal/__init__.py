"""Code Exec for the Unreal editor: the plugin's installer, and the code that runs inside it."""
