"""A real server on loopback and a browser, for as long as a benchmark or a test needs it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from playwright.sync_api import Page, sync_playwright

IDLE = "document.querySelector('[data-test-script-state=notRunning]')"
"""JavaScript for whether the page has been drawn to its end."""
_STARTING_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(folder: Path, *arguments: object, port: int = 0, **variables: str) -> Iterator[int]:
    """Run `themeatlas serve` with its workspace and its `log` in a folder. Gives the port."""
    port, log = port or free_port(), folder / "log"
    own = {"THEMEATLAS_HOME": str(folder / "home"), "STREAMLIT_SERVER_HEADLESS": "true"}
    command = [sys.executable, "-m", "themeatlas", "serve"]
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, *map(str, arguments), f"--port={port}"],
            cwd=folder,
            env=os.environ | own | variables,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + _STARTING_SECONDS
        while not _answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield port
    except BaseException:
        print(log.read_text(), file=sys.stderr)
        raise
    finally:
        server.kill()
        server.wait()


@contextmanager
def laptop(*more_flags: str) -> Iterator[Page]:
    """A tab in Chromium."""
    flags = ["--disable-background-networking", "--enable-unsafe-swiftshader", *more_flags]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(1000 * _STARTING_SECONDS)
        yield page


def _answers(port: int) -> bool:
    with suppress(httpx.TransportError):
        return bool(httpx.get(f"http://127.0.0.1:{port}/_stcore/health", trust_env=False))
    return False
