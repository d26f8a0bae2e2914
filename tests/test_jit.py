import subprocess
import sys

SOURCE = """
from typing import NamedTuple
from playprint.jit import kernel

class {name}(NamedTuple):
    size: int

@kernel
def doubled(box):
    return 2 * box.size

print(doubled({name}(21)), len(doubled.stats.cache_hits))
"""


def test_a_kernel_is_cached_and_survives_an_upgrade_that_renames_its_types(tmp_path):
    def run():
        command = [sys.executable, "-B", "-c", "import boxes"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    (tmp_path / "boxes.py").write_text(SOURCE.format(name="Old"))
    assert run() == ["42", "0"]
    (tmp_path / "boxes.py").write_text(SOURCE.format(name="Renamed"))
    assert run() == ["42", "0"]
    assert run() == ["42", "1"]
