"""Starting the dashboard, and telling it what to open."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import Source

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the dashboard inside the package; in a checkout it is the top level.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").exists() else _PACKAGE.parents[1]
SAMPLE = DASHBOARD / "sample_data" / "hurricane_week.csv.gz"
_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet")


def serve(source: Source, data: Path | None, port: int | None) -> None:
    """Become the Streamlit server."""
    if not source.path.is_file():
        raise AtlasError(f"There is no file or command called '{source.path.name}'. See --help.")
    os.environ["THEMEATLAS_SOURCE"] = json.dumps(asdict(source), default=str)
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
    return Source(**json.loads(given)) if given else Source(SAMPLE)


def offered_files() -> list[Path]:
    """The files in the `--data` folder. The browser can reach no others by name."""
    folder = os.environ.get("THEMEATLAS_DATA")
    files = Path(folder).iterdir() if folder else ()
    return sorted(file for file in files if file.suffix.lower() in _SUFFIXES and file.is_file())
