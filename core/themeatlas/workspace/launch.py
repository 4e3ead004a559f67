"""Starting the dashboard, and telling it what to open."""

import os
import runpy
import socket
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from themeatlas.base.cache import file_digest
from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, to_json
from themeatlas.base.source import SUFFIXES, Source
from themeatlas.workspace import reach
from themeatlas.workspace.sign_in import PASSPHRASE_FILE, Allowed, passphrase

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the dashboard inside the package; in a checkout it is the top level.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").exists() else _PACKAGE.parents[1]
SAMPLE = DASHBOARD / "sample_data" / "hurricane_week.csv.gz"
SAMPLE_NAME = "Invented sample"


@dataclass(frozen=True)
class Server:
    """Where the dashboard listens, whom it lets in, and the folder of files that it offers."""

    host: str = reach.LOOPBACK
    port: int | None = None
    data: Path | None = None
    names: tuple[str, ...] = ()
    passphrase_file: Path | None = None
    oidc: Path | None = None
    """Streamlit secrets with an `[auth]` section."""


def serve(source: Source, server: Server) -> None:
    """Become the Streamlit server."""
    for file in source.files:
        if not file.is_file():
            raise AtlasError(f"There is no file or command called '{file.name}'. See --help.")
    os.environ["THEMEATLAS_SOURCE"] = to_json(source)
    _become(server)


def serve_project(project: str, server: Server) -> None:
    """Become the Streamlit server, opening on the project with this id."""
    open_on(project)
    _become(server)


def open_on(project: str) -> None:
    os.environ["THEMEATLAS_PROJECT"] = project


def _become(server: Server) -> None:
    for name, path in ("THEMEATLAS_DATA", server.data), (PASSPHRASE_FILE, server.passphrase_file):
        if path:
            os.environ[name] = str(path.absolute())
    if server.names:
        os.environ[reach.NAMES] = ",".join(server.names)
    if server.oidc:
        _check_provider(server.oidc)
    reach.require_sign_in(server.host, bool(passphrase() or server.oidc))
    flags = {
        "server.address": server.host,
        "server.port": server.port,
        "secrets.files": server.oidc and server.oidc.absolute(),
        # With no name to print, Streamlit would ask an outside service for this machine's address.
        "browser.serverAddress": reach.is_everywhere(server.host) and socket.gethostname(),
    }
    options = [f"--{flag}={value}" for flag, value in flags.items() if value]
    # In this process, which has already spent a second on imports that the server needs too.
    sys.argv = ["streamlit", "run", str(DASHBOARD / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


def _check_provider(file: Path) -> None:
    if file.suffix != ".toml":  # Streamlit would pass over it
        raise AtlasError(f"The name of {file} must end in .toml.")
    try:
        Allowed.of(tomllib.loads(file.read_text("utf-8")).get("auth", {}))
    except ValueError as error:
        raise AtlasError(f"{file} is not valid TOML: {error}.") from None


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
