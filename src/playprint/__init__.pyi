# The public interface. Type checkers read this table, and `__init__.py` imports from it on demand.

from .distances.api import dtw_distances as dtw_distances
from .distances.api import haar_reduce as haar_reduce
from .distances.api import player_distances as player_distances
from .errors import InputError as InputError
from .errors import PlayprintWarning as PlayprintWarning
from .games.missions import simulate as simulate
from .games.recorder import Recorder as Recorder
from .games.reward import HumanlikeReward as HumanlikeReward
from .jobs.classify.job import PlayerClassifier as PlayerClassifier
from .jobs.classify.result import Predictions as Predictions
from .jobs.cluster.job import cluster as cluster
from .jobs.cluster.result import Clusters as Clusters
from .jobs.compare.result import Cohorts as Cohorts
from .jobs.evaluate.job import evaluate as evaluate
from .jobs.evaluate.result import Evaluation as Evaluation
from .jobs.identify.result import Matches as Matches
from .jobs.learn.result import Summary as Summary
from .jobs.likeness.job import HumanLikeness as HumanLikeness
from .jobs.likeness.result import Comparison as Comparison
from .jobs.population import Population as Population
from .jobs.rings.job import rings as rings
from .jobs.rings.result import Rings as Rings
from .jobs.screen.result import Screening as Screening
from .jobs.segment.result import Segmentation as Segmentation
from .jobs.similar.job import similar as similar
from .jobs.similar.result import Pairs as Pairs
from .jobs.verify.result import Verification as Verification
from .logs.read import read_log as read_log
from .models import load as load
from .play.log import ActionLog as ActionLog
from .play.log import ActionSequence as ActionSequence
from .video.frames import read_frames as read_frames
from .video.motion_log import read_motion as read_motion

__version__: str
