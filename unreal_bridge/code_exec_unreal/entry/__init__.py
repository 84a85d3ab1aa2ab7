"""The two scripts that start us from the plugin's folder. The installer copies them there."""
