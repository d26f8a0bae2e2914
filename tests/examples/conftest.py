import importlib
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch):
    """Import a module of examples/, as running a script there would."""
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.fixture
def run(monkeypatch, capsys):
    """Run an example's `main` with arguments, for what it prints."""

    def run_main(module, *arguments):
        monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments)])
        module.main()
        return capsys.readouterr()

    return run_main


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The address of a local server of `tmp_path`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
