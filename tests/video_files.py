"""Writing lossless videos for tests."""

from playprint.files import replacing
from playprint.video.write import VideoWriter


def write_video(path, frames, fps):
    """Write `frames` to a Matroska file. A failure leaves any earlier file whole."""
    with replacing(path) as scratch:
        writer = VideoWriter(scratch, fps)
        try:
            for frame in frames:
                writer.write(frame)
            writer.close()
        finally:
            writer.abandon()
