"""A pygame window that shows frames enlarged, and reads the keyboard."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, require

require("games", "pygame")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame  # noqa: E402

SIDE = 640  # a picture is enlarged by a whole factor, up to about this many pixels
BAR, LINE = 56, 22  # heights of the text under the picture, and of one line of it
NO_SCREEN = "The window needs a screen, and none is available{}. Use a desktop, or another --agent."
# Gymnasium's MountainCar still lists its keys by their SDL 1 codes.
_OLD_ARROWS = {273: "up", 274: "down", 275: "right", 276: "left"}


class Window:
    """Opens at the first `show`."""

    def __init__(self, title: str) -> None:
        try:
            pygame.display.init()
        except pygame.error as error:
            raise InputError(NO_SCREEN.format(f" ({error})")) from error
        pygame.font.init()
        pygame.display.set_caption(title)
        self._font = pygame.font.Font(None, LINE)
        self._clock = pygame.time.Clock()
        self._screen: pygame.Surface | None = None
        self._held: list[str] = []
        self.keys: list[str] = []
        """The keys that were down at any time during the last `wait`, the latest last."""
        self.struck = False
        """Whether a key went down during the last `wait`."""
        self.dismissed = False
        """Whether Escape or the close button has been pressed."""

    @property
    def visible(self) -> bool:
        return pygame.display.get_driver() not in ("dummy", "offscreen")

    def show(self, frame: NDArray[np.uint8], *lines: str) -> None:
        """Draw a frame with up to two lines of text under it."""
        height, width = frame.shape[:2]
        zoom = max(1, SIDE // max(height, width))
        if self._screen is None:
            self._screen = pygame.display.set_mode((max(SIDE, width * zoom), height * zoom + BAR))
        picture = pygame.transform.scale_by(
            pygame.surfarray.make_surface(frame.swapaxes(0, 1)), zoom
        )
        self._screen.fill((16, 16, 20))
        self._screen.blit(picture, ((self._screen.get_width() - width * zoom) // 2, 0))
        for number, line in enumerate(lines):
            top = self._screen.get_height() - BAR + 9 + number * LINE
            self._screen.blit(self._font.render(line, True, (225, 225, 225)), (12, top))
        pygame.display.flip()

    def wait(self, fps: float) -> None:
        """Let one frame's time pass, and take in the keyboard."""
        self._clock.tick(fps)
        tapped = []  # a tap shorter than a frame still counts
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.dismissed = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                key = key_name(event.key)
                self._held = [held for held in self._held if held != key]
                if event.type == pygame.KEYDOWN:
                    self._held.append(key)
                    tapped.append(key)
        self.keys = [key for key in self._held if key not in tapped] + tapped
        self.struck = bool(tapped)
        self.dismissed |= "escape" in tapped

    def close(self) -> None:
        pygame.display.quit()


def key_name(key: int | str) -> str:
    """pygame's name for a key code or a character: "left", "space", "a"."""
    if isinstance(key, str):
        return pygame.key.name(ord(key.lower())) if len(key) == 1 else key.lower()
    return _OLD_ARROWS.get(key) or pygame.key.name(key)
