"""Whatever users pass as sequences, as `Sequences`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playprint.errors import InputError
from playprint.play.log import ActionLog, ActionSequence, Sequences, offsets_of

SequenceLike = Sequence[str] | Sequence[int] | ActionSequence
SequencesLike = Iterable[SequenceLike] | ActionLog

_NOT_ORDERED = (str, bytes, Mapping, set, frozenset)


def as_sequences(items: Any) -> Sequences:
    """Pack a log, or a list of action lists. Integer actions become their decimal text."""
    if isinstance(items, ActionLog):
        items = items.sequences
    if not isinstance(items, Sequences):
        table = hasattr(type(items), "columns")  # which would iterate by column
        if table or isinstance(items, _NOT_ORDERED) or not isinstance(items, Iterable):
            raise InputError(
                f"Expected a log or a list of sequences; got {type(items).__name__}. "
                "Read a file or a data frame with read_log first."
            )
        items = list(items)
    if len(items) == 0:
        raise InputError("There are no sequences. Pass at least one.")
    if isinstance(items, Sequences):
        return items
    parts = [_as_sequence(item, number) for number, item in enumerate(items)]
    alphabets = {id(part._alphabet): part._alphabet for part in parts}
    alphabet = tuple(sorted(set().union(*alphabets.values())))
    place = {action: code for code, action in enumerate(alphabet)}
    maps = {key: np.array([place[a] for a in own], np.int32) for key, own in alphabets.items()}
    times = [part.times for part in parts if part.times is not None]
    fields = [name for name in parts[0].fields if all(name in part.fields for part in parts)]
    starts = [part.start for part in parts]
    units = {part._per_second for part in parts}
    return Sequences(
        alphabet,
        np.concatenate([maps[id(part._alphabet)][part._codes] for part in parts]),
        offsets_of([len(part) for part in parts]),
        np.concatenate(times) if len(times) == len(parts) else None,
        {name: np.concatenate([part.fields[name] for part in parts]) for name in fields},
        units.pop() if len(units) == 1 else None,
        None if None in starts else np.array(starts),
    )


def source_name(source: Any) -> str:
    """What messages call a log or a list of sequences."""
    return source._name if isinstance(source, ActionLog) else "the sequences"


def provenance(notes: Iterable[str], *sources: Any) -> dict[str, Any]:
    """A result's fields that come from its logs. It repeats what was said while they were read."""
    logs = [source for source in sources if isinstance(source, ActionLog)]
    warnings = dict.fromkeys([*(note for log in logs for note in log._warnings), *notes])
    return {
        "source": source_name(sources[-1]),
        "warnings": tuple(warnings),
        "_integer_ids": bool(logs) and all(log._integer_ids for log in logs),
    }


def action_name(action: Any, where: str) -> str:
    """An action as text."""
    if not isinstance(action, str | int | np.integer):
        raise InputError(f"{where} holds {action!r:.60}. Actions must be strings or integers.")
    return str(action)


def recoded(sequences: Sequences, alphabet: tuple[str, ...]) -> Sequences:
    """The same sequences in an alphabet that holds every action they use."""
    if sequences.alphabet == alphabet:
        return sequences
    place = {action: code for code, action in enumerate(alphabet)}
    codes = np.array([place.get(action, -1) for action in sequences.alphabet], np.int32)
    return replace(sequences, alphabet=alphabet, codes=codes[sequences.codes])


def used_alphabet(sequences: Sequences) -> tuple[str, ...]:
    """The actions that occur, which may be fewer than the alphabet after taking a subset."""
    used = np.zeros(len(sequences.alphabet), bool)
    used[sequences.codes] = True
    return tuple(sequences.alphabet[code] for code in np.flatnonzero(used))


def _as_sequence(item: object, number: int) -> ActionSequence:
    if not isinstance(item, ActionSequence):
        if isinstance(item, _NOT_ORDERED) or not isinstance(item, Iterable):
            raise InputError(
                f"Sequence {number} is {item!r:.40}, not a list of actions. "
                'Pass a list of lists such as ["walk", "attack"].'
            )
        seen: dict[str, int] = {}
        where = f"Sequence {number}"
        codes = [
            seen.setdefault(
                action if type(action) is str else action_name(action, where), len(seen)
            )
            for action in item
        ]
        item = ActionSequence(tuple(seen), np.array(codes, np.int32))
    if len(item) == 0:
        raise InputError(f"Sequence {number} is empty. Leave it out, or give it an action.")
    return item
