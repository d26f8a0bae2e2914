import subprocess
import sys

CODE = """
import importlib, pkgutil, sys
import playprint.judging as room
for module in pkgutil.iter_modules(room.__path__):
    importlib.import_module(f"{room.__name__}.{module.name}")
print(*(name for name in ("torch", "av", "polars", "numba", "numpy") if name in sys.modules))
"""


def test_judging_loads_no_library_of_frames_or_logs():
    loaded = subprocess.run(
        [sys.executable, "-c", CODE], capture_output=True, text=True, check=True
    )
    assert loaded.stdout.split() == ["numpy"]
