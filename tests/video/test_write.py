import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_games import frames_of, picture, rate_of
from video_files import write_video

from playprint import InputError, PlayprintWarning
from playprint.video import write


@pytest.mark.parametrize("codec", write.CODECS)
@given(height=st.integers(1, 70), width=st.integers(1, 70), count=st.integers(1, 4))
def test_every_pixel_comes_back_at_any_size(codec, height, width, count, tmp_path_factory):
    if codec not in av.codecs_available:
        pytest.skip(f"this FFmpeg has no {codec}")
    frames = np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8)
    path = tmp_path_factory.getbasetemp() / "any-size.mkv"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(av, "codecs_available", {codec})
        write_video(path, frames, 10)
    assert np.array_equal(frames_of(path), frames)


@pytest.mark.parametrize("fps", [0.5, 15, 20 / 3, 30000 / 1001, 125])
def test_the_frame_rate_comes_back(tmp_path, fps):
    write_video(tmp_path / "a.mkv", map(picture, range(30)), fps)
    assert rate_of(tmp_path / "a.mkv") == pytest.approx(fps, rel=1e-4)


def test_grey_transparent_and_strided_frames_become_rgb(tmp_path):
    rgb = picture(0)
    write_video(tmp_path / "a.mkv", [rgb[..., 0], np.dstack([rgb, rgb[..., 0]]), rgb[::-1]], 10)
    assert np.array_equal(frames_of(tmp_path / "a.mkv"), [rgb[..., [0, 0, 0]], rgb, rgb[::-1]])


def test_a_change_of_size_is_resized_with_a_warning(tmp_path):
    with pytest.warns(PlayprintWarning, match="first frame's 9x7"):
        write_video(tmp_path / "a.mkv", [picture(0), np.zeros((20, 20, 3), np.uint8)], 10)
    assert np.shape(frames_of(tmp_path / "a.mkv")) == (2, 7, 9, 3)


@pytest.mark.parametrize("frame", [None, "text", np.zeros((4, 4, 3)), np.zeros((3, 8, 8), "u1")])
def test_a_bad_frame_leaves_the_earlier_file(tmp_path, frame):
    path = tmp_path / "a.mkv"
    path.write_text("earlier")
    with pytest.raises(InputError, match="array of uint8"):
        write_video(path, [picture(0), frame], 10)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf"), True, "10", 1001])
def test_an_impossible_frame_rate_is_refused(tmp_path, fps):
    with pytest.raises(InputError, match="fps must be"):
        write_video(tmp_path / "a.mkv", [picture(0)], fps)
