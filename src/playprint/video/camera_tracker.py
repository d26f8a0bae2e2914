"""Following a first-person camera from frame to frame: how it turned, and how it travelled."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Pixels
from playprint.jit import kernel
from playprint.video.egomotion import NEAR, XX, XY, YY, U, V, X, Y, fit

PIXELS = 160 * 100  # of the frames that are followed

# These were chosen by the error of the turn against the players' commands, on a third of Freedoom.
_CELL, _WINDOW = 12, 16  # pixels between the points that are tracked, and around each
_PRECISION = 0.06  # pixels: the best that a point's flow can be
_FLOOR_AND_CEILING = 5  # how much nearer things are for each focal length above or below the centre
_VOTES = 60  # that a cell of an overlay remembers
_BUSY = 12  # grey levels by which scenery changes in a turn, and a swaying head does not
_GOOD, _LOST = 0.27, 0.08  # a match that needs no search, and one that two unrelated frames reach
_WILD = math.radians(60)  # a match counts half for a turn that is this unlike the last

_COLUMNS = 48  # of the cylinder on which a flick is searched for
_LEAST_WARP, _LEAST_TURN = 1.5, 3  # pixels worth warping for, and that show an overlay
_NOWHERE = (0.0, 0.0, 0.0)


class CameraStep(NamedTuple):
    """What the camera did between two frames. Angles are in radians, left and up positive."""

    yaw: float = 0.0
    pitch: float = 0.0
    travel: tuple[float, float, float] = _NOWHERE  # right, down and ahead, in usual depths
    match: float = 1.0  # how much of the picture it explains, from 0 to about 1

    @property
    def lost(self) -> bool:
        """Whether the two frames seem to have nothing in common."""
        return self.match < _LOST


@dataclass(frozen=True)
class Sight:
    """A grey frame, and its local contrast, which a flash, a tint or wrong levels leave alone."""

    gray: Pixels
    edges: Any
    spread: Any  # of the grey levels around each pixel

    @classmethod
    def of(cls, gray: Pixels) -> Sight:
        """Prepare a frame of about `PIXELS` pixels."""
        detail: Any = cv2.subtract(gray, cv2.boxFilter(gray, cv2.CV_32F, (9, 9)), dtype=cv2.CV_32F)
        spread = cv2.blur(abs(detail), (9, 9))
        return cls(gray, cv2.convertScaleAbs(detail / (spread + 3), alpha=40, beta=128), spread)


class Lens:
    """The geometry of frames of one size and horizontal field of view, in degrees."""

    def __init__(self, size: tuple[int, int], fov: float) -> None:
        width, height = self.size = size
        self.focal = focal = width / 2 / math.tan(math.radians(fov) / 2)
        self.cells = max(2, round(width / _CELL)), max(2, round(height / _CELL))
        centre = np.array([width - 1, height - 1]) / 2
        axes = [
            (np.arange(n) + 0.5) * side / n - 0.5 for n, side in zip(self.cells, size, strict=True)
        ]
        self._grid = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2).astype(np.float32)
        self._places = (self._grid - centre) / focal
        self._near = 1 + _FLOOR_AND_CEILING * abs(self._places[:, 1])
        self._near /= self._near.mean()
        self._matrix = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
        self._inverse = np.linalg.inv(self._matrix)
        self._unit = math.radians(fov) / _COLUMNS
        rows = max(4, int(height / focal / self._unit * math.cos(math.radians(fov) / 2)))
        across, down = np.meshgrid(
            *((np.arange(n) - (n - 1) / 2) * self._unit for n in (_COLUMNS, rows))
        )
        self._cylinder = (
            (focal * np.tan(across) + centre[0]).astype(np.float32),
            (focal * down / np.cos(across) + centre[1]).astype(np.float32),
        )

    def turned(self, image: Pixels, yaw: float, pitch: float) -> Any:
        """A frame as it would look after a turn."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self._homography(yaw, pitch)
        return cv2.warpPerspective(image, matrix, self.size, None, flags, cv2.BORDER_REPLICATE)

    def refine(self, before: Sight, after: Sight, guess: CameraStep, usable: Any) -> CameraStep:
        """The step near a guess, by the Lucas-Kanade flow of the `usable` cells."""
        yaw, pitch, (right, _, ahead), _ = guess
        edges, seen = before.edges, usable
        if math.hypot(yaw, pitch) * self.focal < _LEAST_WARP:
            yaw = pitch = 0.0
        else:
            edges = self.turned(edges, yaw, pitch)
            was = cv2.perspectiveTransform(self._grid[None], self._homography(yaw, pitch))[0]
            seen = usable & ((was > 2) & (was < np.subtract(self.size, 3))).all(1)
        expected = self.focal * self._near[:, None] * ((right, 0) - self._places * ahead)
        found, tracked, errors = cv2.calcOpticalFlowPyrLK(
            *(after.edges, edges, self._grid, (self._grid + expected).astype(np.float32)),
            winSize=(_WINDOW, _WINDOW),
            maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        kept = np.flatnonzero(seen & (tracked[:, 0] > 0))
        if len(kept) < 8:
            return CameraStep(match=0.0)
        points, likeness = _points(
            after.edges, after.spread, self._grid, found, errors, kept, self.focal
        )
        points[:, X : Y + 1], points[:, NEAR] = self._places[kept], self._near[kept]
        turn, travel, misfits = fit(points, guess.travel, 1 / self.focal)
        if not (yaw or pitch):  # what stayed put may be an overlay that is not known yet
            likeness[np.hypot(points[:, U], points[:, V]) * self.focal < 0.5] /= 2
        match = (likeness / (1 + misfits / 4)).sum() / math.sqrt(seen.sum() * usable.sum())
        return CameraStep(yaw + turn[0], pitch + turn[1], travel, float(match))

    def search(
        self, before: Sight, after: Sight, last: CameraStep, usable: Any
    ) -> list[CameraStep]:
        """The two likeliest turns of any size, by correlation on a cylinder, where they shift."""
        cells = usable.reshape(self.cells[::-1]).astype(np.float32)
        cells = cv2.resize(cells, self.size, interpolation=cv2.INTER_NEAREST)
        shown = cv2.remap(cells, *self._cylinder, cv2.INTER_NEAREST)

        def unrolled(sight: Sight) -> Any:
            blurred = cv2.blur(sight.gray, (3, 3))
            flat = cv2.remap(blurred, *self._cylinder, cv2.INTER_LINEAR).astype(np.float32)
            flat -= cv2.blur(flat, (9, 1))  # level stripes match at any turn
            return shown * flat / (cv2.blur(abs(flat), (9, 9)) + 1)

        def correlation(first: Any, second: Any) -> Any:
            padded = cv2.copyMakeBorder(first, up, up, left, left, cv2.BORDER_CONSTANT)
            return cv2.matchTemplate(padded, second, cv2.TM_CCORR)

        left, up = 3 * _COLUMNS // 4, len(shown) // 4
        yaws, pitches = (np.arange(n, -n - 1, -1) * self._unit for n in (left, up))
        scores = correlation(unrolled(before), unrolled(after))
        scores /= np.sqrt(correlation(shown, shown) + 20)
        scores *= _plausibility(yaws, pitches[:, None], last)
        guesses = []
        for _ in range(2):
            row, column = np.unravel_index(scores.argmax(), scores.shape)
            scores[:, max(0, int(column) - 2) : column + 3] = -np.inf
            guesses.append(CameraStep(float(yaws[column]), float(pitches[row]), last.travel))
        return guesses

    def _homography(self, yaw: float, pitch: float) -> Any:
        """From a pixel after a turn to where it was before."""
        return self._matrix @ cv2.Rodrigues(np.array([pitch, -yaw, 0.0]))[0] @ self._inverse


class Overlays:
    """Finds what stays put while the view turns: a HUD, a weapon or a facecam.

    Each cell of a grid has a running vote, so that an overlay may come and go.
    """

    def __init__(self, columns: int, rows: int) -> None:
        self.cells: NDArray[np.bool_] = np.zeros((rows, columns), bool)
        self._share, self._votes = np.zeros((2, rows, columns), np.float32)

    def look(self, gray: Pixels, before: Pixels, turned: Pixels) -> None:
        """Take in a frame of a turn, the frame before, and that one `turned` to match it."""
        stayed, followed = (self._change(gray, other) for other in (before, turned))
        overlay = (2 * stayed + 1 < followed) & (stayed < _BUSY)
        voting = overlay | (followed + 1 < stayed) | (stayed >= _BUSY)  # a blank wall has no say
        self._votes = np.minimum(self._votes + voting, _VOTES)
        self._share += voting * (overlay - self._share) / (self._votes + 4)
        self.cells = self._share > 0.5

    def _change(self, gray: Pixels, other: Pixels) -> Any:
        return cv2.resize(
            cv2.absdiff(gray, other), self.cells.shape[::-1], interpolation=cv2.INTER_AREA
        ).astype(np.float32)


class CameraTracker:
    """Gives the camera's step for each frame, in constant memory."""

    def __init__(self, lens: Lens, hidden: Any = False) -> None:
        """`hidden` marks the cells of the lens that are never to be looked at."""
        self.lens, self.overlays = lens, Overlays(*lens.cells)
        self._hidden = hidden
        self._before: Sight | None = None
        self._last = CameraStep()
        self._mask()

    def _mask(self) -> None:
        """Set which cells show the game's world, in a row, and which pixels do."""
        shown = ~(self.overlays.cells | self._hidden)
        self.usable, nearest = shown.ravel(), cv2.INTER_NEAREST_EXACT
        self.world: Any = cv2.resize(shown.view(np.uint8), self.lens.size, interpolation=nearest)

    def picture(self, gray: Pixels) -> Pixels:
        """A frame in RGB, with what is masked in red."""
        dim = np.where(self.world, gray, gray // 2)
        return np.dstack([np.where(self.world, gray, dim + 127), dim, dim]).astype(np.uint8)

    def resume(self, sight: Sight) -> None:
        """Go on from this frame, after some that were not followed."""
        self._before, self._last = sight, CameraStep()

    def push(self, sight: Sight) -> CameraStep:
        """The step from the frame before to this one."""
        before, self._before = self._before, sight
        if before is None:
            return CameraStep()
        step = self._best(before, sight)
        self._last = CameraStep(travel=self._last.travel) if step.lost else step
        if step.match > _GOOD and math.hypot(step.yaw, step.pitch) * self.lens.focal > _LEAST_TURN:
            turned = self.lens.turned(before.gray, step.yaw, step.pitch)
            self.overlays.look(sight.gray, before.gray, turned)
            self._mask()
        return step

    def _best(self, before: Sight, after: Sight) -> CameraStep:
        """Going on as before is tried first. A flick outruns the flow, and is searched for."""
        lens, last, usable = self.lens, self._last, self.usable
        best = lens.refine(before, after, last, usable)
        if best.match >= _GOOD:
            return best
        tried = [last, best]
        for guess in (*lens.search(before, after, last, usable), CameraStep(travel=last.travel)):
            gaps = (math.hypot(guess.yaw - t.yaw, guess.pitch - t.pitch) for t in tried)
            if best.match < _GOOD and min(gaps) * lens.focal > _LEAST_TURN:
                tried.append(guess)
                found = lens.refine(before, after, guess, usable)
                best = max(best, found, key=lambda s: s.match * _plausibility(s.yaw, s.pitch, last))
        return best


def _plausibility(yaw: Any, pitch: Any, last: CameraStep) -> Any:
    return 1 / (1 + np.hypot(yaw - 0.6 * last.yaw, 2 * (pitch - 0.6 * last.pitch)) / _WILD)


@kernel
def _points(
    edges: Any, spread: Any, grid: Any, found: Any, errors: Any, kept: Any, focal: float
) -> tuple[Any, Any]:
    """Each kept point's flow with its covariance, and how well its two patches match.

    The covariance is the inverse of the patch's structure tensor: an edge fixes only one direction.
    """
    height, width = edges.shape
    points, likeness = np.empty((len(kept), 8)), np.empty(len(kept))
    for n, i in enumerate(kept):
        column, row = int(grid[i, 0]), int(grid[i, 1])
        xx = xy = yy = 0.0
        for y in range(max(1, row - 3), min(height - 1, row + 5)):
            for x in range(max(1, column - 3), min(width - 1, column + 5)):
                across = (float(edges[y, x + 1]) - float(edges[y, x - 1])) / 2
                down = (float(edges[y + 1, x]) - float(edges[y - 1, x])) / 2
                xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
        ridge = 0.02 * (xx + yy) + 30
        xx, yy = xx + ridge, yy + ridge
        scale, least = 8 * (errors[i, 0] + 1) ** 2 / (xx * yy - xy * xy), _PRECISION**2
        points[n, U] = (found[i, 0] - grid[i, 0]) / focal
        points[n, V] = (found[i, 1] - grid[i, 1]) / focal
        points[n, XX] = (scale * yy + least) / focal**2
        points[n, XY] = -scale * xy / focal**2
        points[n, YY] = (scale * xx + least) / focal**2
        unrelated = 1 + 56 * spread[row, column] / (spread[row, column] + 3)  # such patches' error
        telling = 1.5 / (1 + (scale * yy + least) / 0.3)  # a level stripe fits any turn
        likeness[n] = telling * max(0.0, 1 - errors[i, 0] / unrelated)
    return points, likeness
