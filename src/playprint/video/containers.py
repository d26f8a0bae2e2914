"""Decoding a video file with PyAV."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from playprint.errors import InputError, counted, warn
from playprint.video.pictures import MAX_PIXELS, SIZE_LIMIT, Capture, Picture, check_size

# Bare streams, for which FFmpeg makes timestamps up.
_UNTIMED = ("h264", "hevc", "m4v", "mjpeg", "jpeg_pipe", "obu", "av1")
# Formats that hold their own pictures. Playlists and scripts, which name other sources, are absent.
_TIMED = (
    "apng", "asf", "avi", "flv", "gif", "ivf", "matroska", "mov", "mpeg", "mpegts", "mpegvideo",
    "nut", "ogg", "yuv4mpegpipe",
)  # fmt: skip
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(_TIMED + _UNTIMED),
    "max_pixels": str(MAX_PIXELS),
}
_PROBED_PACKETS = 600
# Formats that store when a frame is decoded, and not when it is shown.
_DECODING_TIMES = ("avi", "asf")
_BT709, _UNTAGGED = 1, 2  # FFmpeg's AVColorSpace
# The codecs of HD equipment. Untagged HD in another, such as OpenCV's MPEG-4 part 2, was made from
# RGB by a program that left FFmpeg at its default of BT.601.
_HD_CODECS = ("h264", "hevc", "av1", "mpeg2video", "vc1", "prores", "dnxhd")
# Matroska's elements.
_SEGMENT, _INFO, _CLUSTER = 0x18538067, 0x1549A966, 0x1F43B675
_VOID, _DURATION = 0xEC, 0x4489


def video_capture(path: Path) -> Capture:
    """A file's frame rate, upright size and codec."""
    with _opened(path) as (container, stream):
        codec = stream.codec_context.codec.canonical_name
        fps = None if container.format.name in _UNTIMED else _frame_rate(container, stream)
    with closing(video_pictures(path)) as pictures:
        first = next(pictures)
        return Capture(fps, *first.size, f"{codec} {first.frame.format.name}")


def video_pictures(path: Path, threads: int = 1) -> Generator[Picture]:
    """Each frame of a file, in order; at least one. Damage ends in a warning."""
    with _opened(path) as (container, stream):
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = min(threads, 8)
        scaler, tally, clock = VideoReformatter(), _ReadSoFar(), _Clock(container.format.name)
        count, pose, aspect = 0, (0, False), float(stream.sample_aspect_ratio or 1)
        hd_codec = stream.codec_context.codec.canonical_name in _HD_CODECS
        for count, frame in enumerate(_decode(container, stream, tally), 1):
            if count == 1:
                pose = _pose(frame)
                check_size(path, round(frame.width * aspect), frame.height)
            if frame.colorspace == _UNTAGGED and hd_codec and _is_hd_yuv(frame):
                frame.colorspace = _BT709  # as video players assume; FFmpeg would take BT.601
            yield Picture(frame, scaler, clock.time(frame), *pose, aspect)
        if not count:
            # FFmpeg forgets a size that is above the limit.
            cause = "" if stream.codec_context.width else f" It is damaged, or above {SIZE_LIMIT}."
            raise InputError(f"{path}: none of its frames can be decoded.{cause} Export it again.")
        if shortfall := _shortfall(path, container, stream, tally):
            read = counted(count, "frame")
            warn(f"{path} is truncated: {shortfall}. Reading stopped after {read}.")
        elif tally.damaged:
            warn(f"{path} is damaged or truncated: some frames are missing or garbled.")


class _ReadSoFar:
    """What went by while a file was read, to hold against what its header promised."""

    packets = 0
    end = 0.0  # seconds, over all streams
    bytes = 0  # to the end of the last picture
    damaged = False


class _Clock:
    """When each decoded frame is shown.

    Frames leave the decoder in the order of showing. Where their own stamps are in decoding
    order, B-frames shuffle those, and the true stamp is that of the packet that released a frame.
    """

    def __init__(self, container: str) -> None:
        self._timed = container not in _UNTIMED
        self._by_packet = container in _DECODING_TIMES
        self._shares_stamps = container == "mpeg"  # one to a packet, which may hold many frames
        self._last = (-math.inf, math.inf)
        self._stamp: int | None = None

    def time(self, frame: av.VideoFrame) -> float | None:
        """Seconds, or None if the file does not say."""
        if frame.pts is not None and frame.dts is not None:
            self._by_packet |= frame.pts < self._last[0] and frame.dts > self._last[1]
            self._last = (frame.pts, frame.dts)
        stamp = frame.dts if self._by_packet else frame.pts
        repeated, self._stamp = self._shares_stamps and stamp == self._stamp, stamp
        if stamp is None or repeated or not self._timed or not frame.time_base:
            return None
        return float(stamp * frame.time_base)


def _is_hd_yuv(frame: av.VideoFrame) -> bool:
    short, long = sorted((frame.width, frame.height))
    layout = frame.format
    return (short >= 720 or long >= 1280) and not layout.is_rgb and len(layout.components) >= 3


def _decode(container: Any, stream: Any, tally: _ReadSoFar) -> Iterator[av.VideoFrame]:
    def frames(packet: Any) -> list[av.VideoFrame]:
        try:
            decoded: list[av.VideoFrame] = stream.decode(packet)
        except av.FFmpegError:
            tally.damaged = True
            return []
        tally.damaged |= any(frame.is_corrupt for frame in decoded)
        return decoded

    try:
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                tally.end = max(tally.end, float(end))
            if packet.stream.index == stream.index and packet.size:
                tally.packets += 1
                tally.bytes = (packet.pos or 0) + packet.size
                tally.damaged |= packet.is_corrupt
                yield from frames(packet)
    except (av.FFmpegError, IndexError):  # PyAV's IndexError is a stream that appears midway
        tally.damaged = True
    for frame in frames(None):
        frame.time_base = stream.time_base  # which PyAV copies from the packet
        yield frame


def _shortfall(path: Path, container: Any, stream: Any, tally: _ReadSoFar) -> str | None:
    """Evidence that a file was cut, since FFmpeg ends most cut files without a word."""
    name = container.format.name
    if name == "gif":
        with path.open("rb") as file:
            file.seek(-2, os.SEEK_END)
            return None if file.read() in (b"\0;", b";\0") else "its end marker is missing"
    if name == "yuv4mpegpipe":
        return "it ends inside a frame" if tally.bytes < path.stat().st_size else None
    if (name == "avi" and not stream.frames) or (
        name.startswith("matroska") and not container.duration and _matroska_unfinished(path)
    ):
        return "its recorder never finished it"
    rate = float(stream.average_rate or stream.guessed_rate or 1)
    if name == "avi":
        promised = stream.frames * float(stream.time_base)
    elif name.startswith(("matroska", "mov", "flv")) and container.duration:
        promised = container.duration / av.time_base
    else:
        return None
    if 0 < stream.frames <= tally.packets or tally.end >= promised - max(2.5 / rate, 0.05):
        return None
    return f"it should last {promised:,.1f} s and ends at {tally.end:,.1f} s"


def _matroska_unfinished(path: Path) -> bool:
    """Whether the file stops inside an element, or keeps room for a duration that never came.

    A stream that was written live, as browsers record, has neither fault if it is whole.
    """
    with path.open("rb") as file:
        end, info_end = os.fstat(file.fileno()).st_size, 0
        while (start := file.tell()) < end:
            name, width = _ebml_number(file)
            name |= 1 << 7 * width  # an element's name keeps its length marker
            size, width = _ebml_number(file)
            if not width:
                return True
            if start < info_end and name in (_VOID, _DURATION):
                return True
            if name == _INFO:
                info_end = file.tell() + size
            elif name not in (_SEGMENT, _CLUSTER) or size != (1 << 7 * width) - 1:
                # All ones means an unknown size, and then the element's children come next.
                if file.tell() + size > end:
                    return True
                if name != _SEGMENT:
                    file.seek(size, os.SEEK_CUR)
    return False


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """A variable-length integer and its width in bytes, which is 0 if there is none."""
    first = int.from_bytes(file.read(1))
    width = 9 - first.bit_length()
    rest = file.read(width - 1)
    if not first or len(rest) < width - 1:
        return 0, 0
    return int.from_bytes(bytes([first]) + rest) - (1 << 7 * width), width


def _frame_rate(container: Any, stream: Any) -> float | None:
    """The usual rate at which frames follow each other, which a header often misstates."""
    stamps = []
    with suppress(av.FFmpegError, IndexError):
        for packet in islice(container.demux(stream), _PROBED_PACKETS):
            stamps.append(packet.dts if packet.pts is None else packet.pts)
    if stamps.count(None) > max(1, len(stamps) / 4):  # MPEG-PS need only stamp a frame in 0.7 s
        return float(stream.guessed_rate or 0) or None
    gaps = np.diff(sorted(set(stamps) - {None})) * float(stream.time_base or 0)
    if not gaps.any():
        return None
    middle = np.quantile(gaps, 0.5, method="lower")
    rate = float(1 / gaps[abs(gaps - middle) <= 0.51 * middle].mean())  # undoes rounded stamps
    stated = float(stream.average_rate or 0)
    return stated if math.isclose(stated, rate, rel_tol=0.005) else rate


def _pose(frame: av.VideoFrame) -> tuple[int, bool]:
    """Quarter turns and mirroring, from the display matrix."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(bytes(data), np.int32)[:5].tolist()
    mirrored = a * d < b * c
    if mirrored:
        a, b = -a, -b
    return round(-math.atan2(b, a) / (math.pi / 2)) % 4, mirrored


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        # The prefix keeps FFmpeg from reading any part of the name as a protocol.
        container = av.open(f"file:{path.absolute()}", options=_OPTIONS, metadata_errors="replace")
    except (av.FFmpegError, OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path} cannot be read as a video ({cause}). It may be truncated, or not a video "
            "file. Export it again, as MP4 or MKV for example."
        ) from error
    with container:
        still = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & still]
        if not streams or streams[0].codec_context is None:
            raise InputError(f"{path} has no video that can be decoded. Export it again.")
        check_size(path, streams[0].codec_context.width, streams[0].codec_context.height)
        yield container, streams[0]
