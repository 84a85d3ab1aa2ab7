"""The panel's process: `python -m code_exec_godot.panel EDITOR docked|window`.

Each line of its standard input says where the dock is, or that the editor was clicked. The end of
that input ends it.
"""

import sys

from code_exec_ui.qt_start import start_qt

if __name__ == "__main__":
    start_qt()
    from .embedding import show_panel

    sys.exit(show_panel(*sys.argv[1:]))
