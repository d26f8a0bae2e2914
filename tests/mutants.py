"""Model files that are wrong in one place, yet match their checksum."""

from unittest import mock

from playprint.store import file


def entries(tree):
    """The container and the key of every entry of a header, at any depth."""
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        if key not in ("crc32", "format_version", "kind"):
            yield tree, key
            if isinstance(tree[key], dict | list):
                yield from entries(tree[key])


def rewrite(path, stored):
    """Write a model as it now stands, in the format that it had."""
    path.unlink(missing_ok=True)  # an earlier mutant may no longer look like a model
    with mock.patch.object(file, "FORMAT_VERSION", stored.version):
        file.write_model(path, stored.kind, stored.header, stored.tensors)
