"""The pages run in this process, with no browser, to time the server's part of a click."""

import json
import logging
import os
from pathlib import Path

from streamlit.testing.v1 import AppTest

from benchmarks.harness import HERE
from themeatlas.workspace.desk import Desk


def opened(*files: Path) -> tuple[AppTest, Desk]:
    """The Overview with its work done: of these files, or of whatever the server opens on."""
    logging.disable(logging.WARNING)  # Streamlit warns each time its state is set from outside
    if files:
        first, *more = (str(file.absolute()) for file in files)
        os.environ["THEMEATLAS_SOURCE"] = json.dumps({"path": first, "more": more})
    app = AppTest.from_file(HERE.parent / "pages" / "shell.py", default_timeout=600).run()
    (desk := app.session_state["attached"]).job.wait()
    return app.run(), desk
