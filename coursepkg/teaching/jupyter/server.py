"""The server's part in resuming: the lesson to open, and still figures for stale widgets."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyter_server.utils import url_path_join
from tornado import web

from coursepkg.teaching.lessons import remove_widget_views
from coursepkg.teaching.workspace.locate import find_resume_point


class LessonManager(AsyncLargeFileManager):
    """Opens notebooks without references to widgets, whose models ended with their kernel."""

    async def get(self, *args: Any, **kwargs: Any) -> Any:
        model = await super().get(*args, **kwargs)  # type: ignore[no-untyped-call]
        notebook = model["content"] if model["type"] == "notebook" else None
        if notebook and not notebook["metadata"].get("widgets"):  # unless the models were saved
            for cell in notebook["cells"]:
                remove_widget_views(cell)
        return model


class ResumeHandler(JupyterHandler):
    """Redirects to the cell at which the learner stopped."""

    @web.authenticated
    def get(self) -> None:
        name, cell_id = find_resume_point(Path(self.contents_manager.root_dir))
        url = url_path_join(self.base_url, "lab/tree", quote(name))
        self.redirect(f"{url}#cell-id={quote(cell_id)}" if cell_id else url)


def _link_jupyter_server_extension(server: ServerApp) -> None:
    if os.name == "posix":  # the default can be a login shell, which resets PATH
        server.terminado_settings.setdefault("shell_command", [os.environ.get("SHELL") or "sh"])


def _load_jupyter_server_extension(server: ServerApp) -> None:
    server.web_app.add_handlers(".*$", [(url_path_join(server.base_url, "resume"), ResumeHandler)])
