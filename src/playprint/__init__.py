"""Study players from their event logs, and score how human recorded play looks.

The names in `__all__` are the public interface; every submodule is private. `__init__.pyi` lists
them, and each is imported when it is first used.
"""

import functools
import importlib
import sys
from typing import Any

import lazy_loader

from playprint.errors import require
from playprint.jobs.result import Result as _Result

__version__ = "0.1.0"

_NEEDS = {
    "HumanLikeness": ("video", "av", "cv2", "PIL"),
    "read_motion": ("video", "av", "cv2", "PIL"),
    "HumanlikeReward": ("games", "gymnasium"),
    "Recorder": ("games", "gymnasium", "av"),
    "read_frames": ("video", "av"),
}

_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Results draw themselves with this, though jobs know nothing of views.
_Result._pages = functools.partial(importlib.import_module, "playprint.views.pages")

# Gymnasium has no plugin hook, and importing it here would slow every command. A program that
# has it already gets the maze at once; `Recorder` registers it too.
if sys.modules.get("gymnasium") is not None:
    importlib.import_module("playprint.games.maze")


def __getattr__(name: str) -> Any:
    if name in _NEEDS:
        require(*_NEEDS[name])
    return _imported(name)
