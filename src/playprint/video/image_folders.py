"""Reading a folder of numbered images with Pillow."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from playprint.arrays import Pixels
from playprint.errors import InputError, counted, listing, warn
from playprint.video.numbering import numbered_images
from playprint.video.pictures import SIZE_LIMIT, Capture, Picture, check_size

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "TGA")


def folder_capture(folder: Path) -> Capture:
    """A folder's frame size and image format. It has no frame rate."""
    with closing(folder_pictures(folder)) as pictures:
        size = next(pictures).size
    ending = numbered_images(folder)[0].suffix.lower().lstrip(".")
    return Capture(None, *size, {"jpg": "jpeg", "tif": "tiff"}.get(ending, ending))


def folder_pictures(folder: Path) -> Generator[Picture]:
    """Each image in order; at least one. The image before stands in for an unreadable one."""
    scaler, picture, unreadable = VideoReformatter(), None, []
    for path in numbered_images(folder):
        try:
            picture = Picture(av.VideoFrame.from_ndarray(_read(path), format="rgb24"), scaler)
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError, EOFError, TypeError):
            unreadable.append(path.name)
        if picture is not None:
            yield picture
    if picture is None:
        raise InputError(
            f"{folder} has no readable numbered images, such as 0001.png. Pass one video file "
            "or one folder of frames."
        )
    if unreadable:
        warn(
            f"{folder}: {counted(len(unreadable), 'image')} could not be read, and the frame "
            f"before stands in: {listing(unreadable, 3)}."
        )


def _read(path: Path) -> Pixels:
    try:
        opened = Image.open(path, formats=_FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(f"{path} is above {SIZE_LIMIT}. Scale it down.") from error
    with opened:
        check_size(path, *opened.size)
        image = ImageOps.exif_transpose(opened)
        if image.mode.startswith(("I", "F")):  # which Pillow would clip, not scale
            values = np.nan_to_num(np.asarray(image, np.float32))
            scale = 1 / 257 if image.mode != "F" else 255 if values.max() <= 1 else 1
            image = Image.fromarray(np.rint(values * scale).clip(0, 255).astype(np.uint8))
        elif image.has_transparency_data:
            image = image.convert("RGBA")
        return np.asarray(image.convert("RGB"))
