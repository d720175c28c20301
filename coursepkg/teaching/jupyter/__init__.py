"""JupyterLab as `coursepkg start` runs it.

This directory is on Jupyter's search paths, which adds the server's settings, a kernel that uses
this environment, and the Resume button. JupyterLab does not re-enable a toolbar button when the
selection moves, so the button pairs Run All Above with a command that is always enabled and,
without arguments, does nothing.
"""
