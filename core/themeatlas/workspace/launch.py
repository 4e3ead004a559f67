"""Starting the dashboard, and telling it what to open."""

import os
import subprocess
import sys
from pathlib import Path

from themeatlas.base.cache import file_digest
from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, to_json
from themeatlas.base.source import SUFFIXES, Source

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the dashboard inside the package; in a checkout it is the top level.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").exists() else _PACKAGE.parents[1]
SAMPLE = DASHBOARD / "sample_data" / "hurricane_week.csv.gz"
SAMPLE_NAME = "Invented sample"


def serve(source: Source, data: Path | None, port: int | None) -> None:
    """Become the Streamlit server."""
    for file in source.files:
        if not file.is_file():
            raise AtlasError(f"There is no file or command called '{file.name}'. See --help.")
    os.environ["THEMEATLAS_SOURCE"] = to_json(source)
    _become_server(data, port)


def serve_project(project: str, data: Path | None, port: int | None) -> None:
    """Become the Streamlit server, opening on the project with this id."""
    os.environ["THEMEATLAS_PROJECT"] = project
    _become_server(data, port)


def _become_server(data: Path | None, port: int | None) -> None:
    if data:
        os.environ["THEMEATLAS_DATA"] = str(data.absolute())
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(DASHBOARD / "app.py")]
    command += [f"--server.port={port}"] if port else []
    if os.name == "nt":  # where exec would hand the prompt back while the server runs
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def opening_source() -> Source:
    """The file that a new browser tab starts on."""
    given = os.environ.get("THEMEATLAS_SOURCE")
    return from_json(Source, given) if given else Source(SAMPLE)


def opening_project() -> str:
    """The id of the project that a new browser tab starts on instead, if there is one."""
    return os.environ.get("THEMEATLAS_PROJECT", "")


def is_sample(digest: str) -> bool:
    return digest == file_digest(SAMPLE)


def offered_files() -> list[Path]:
    """The files in the `--data` folder. The browser can reach no others by name."""
    folder = os.environ.get("THEMEATLAS_DATA")
    files = Path(folder).iterdir() if folder else ()
    return sorted(file for file in files if file.suffix.lower() in SUFFIXES and file.is_file())
