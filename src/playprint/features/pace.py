"""The usual gap between events."""

from playprint.play.pace import median_gap as median_gap
