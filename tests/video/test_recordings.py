import sys

import pytest

from playprint import InputError, PlayprintWarning
from playprint.video.recordings import find_recordings


def found(root, *names, at="."):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    recordings = find_recordings(root / at)
    return [(r.location.relative_to(root).as_posix(), r.player) for r in recordings]


def test_a_sub_folder_is_one_player_and_a_loose_recording_is_another(tmp_path):
    names = ("a/10.mp4", "a/2.MKV", "a/day2/1.webm", "b.gif", "events.csv", "a/._2.MKV")
    assert found(tmp_path, *names) == [
        ("a/2.MKV", "a"),
        ("a/10.mp4", "a"),
        ("a/day2/1.webm", "a"),
        ("b.gif", "b"),
    ]


def test_a_recording_is_named_within_its_players_folder(tmp_path):
    found(tmp_path, "a/cave.mp4", "a/day2/cave.mp4", "b/v1.2/0.png", "b/v1.2/1.png", "loose.mp4")
    assert [r.name for r in find_recordings(tmp_path)] == ["cave", "day2/cave", "v1.2", ""]


def test_a_folder_of_images_is_one_recording_at_any_depth(tmp_path):
    names = [f"{folder}/{n}.png" for folder in ("a/run1", "a/run2", "b") for n in range(3)]
    assert found(tmp_path, *names) == [("a/run1", "a"), ("a/run2", "a"), ("b", "b")]
    assert found(tmp_path, at="a/run1") == [("a/run1", "run1")]


def test_recordings_that_share_a_stem_are_different_players(tmp_path):
    assert [p for _, p in found(tmp_path, "x/1.mp4", "x.mkv", "x.mp4")] == ["x", "x.mkv", "x.mp4"]


def test_thumbnails_beside_videos_are_not_a_recording(tmp_path):
    assert found(tmp_path, "1.mp4", "1.jpg", "2.mp4", "2.jpg") == [("1.mp4", "1"), ("2.mp4", "2")]


def test_a_preview_beside_many_images_is_named_and_left_out(tmp_path):
    with pytest.warns(PlayprintWarning, match="preview.gif"):
        recordings = found(tmp_path, "a/preview.gif", *(f"a/{n}.png" for n in range(30)))
    assert recordings == [("a", "a")]


@pytest.mark.skipif(sys.platform == "win32", reason="symlinks need privileges")
def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    assert found(tmp_path, "a.mp4") == [("a.mp4", "a")]


def test_a_folder_without_recordings_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no recordings"):
        found(tmp_path, "notes.txt")
