"""Opening a model of any kind and any format."""

from __future__ import annotations

from typing import Any, Literal, overload

import playprint
from playprint.errors import check_choice
from playprint.files import PathLike
from playprint.store.file import read_model
from playprint.store.upgrade import upgraded

_MODELS = {"actions": "PlayerClassifier", "population": "Population", "video": "HumanLikeness"}


@overload
def load(path: PathLike, *, kind: Literal["actions"]) -> playprint.PlayerClassifier: ...
@overload
def load(path: PathLike, *, kind: Literal["population"]) -> playprint.Population: ...
@overload
def load(path: PathLike, *, kind: Literal["video"]) -> playprint.HumanLikeness: ...
@overload
def load(path: PathLike, *, kind: str | None = None) -> Any: ...
def load(path: PathLike, *, kind: str | None = None) -> Any:
    """Open a saved model. With `kind` ("actions", "population" or "video"), refuse any other."""
    if kind is not None:
        check_choice("kind", kind, _MODELS)
    stored = read_model(path, [kind] if kind else list(_MODELS))
    owner = getattr(playprint, _MODELS[stored.kind])  # imports that kind of model alone
    with stored.checked():
        return owner._from_tree(upgraded(stored), stored.path.name)
