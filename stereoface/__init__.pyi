# The public API. Type checkers read this list, and so does __init__.py.

from .access.deciding import decide as decide
from .access.deciding import decide_live as decide_live
from .access.decision import Doorkeeper as Doorkeeper
from .access.decision import Verdict as Verdict
from .access.loop import DoorLoop as DoorLoop
from .capture.profiles import Profile as Profile
from .capture.source import StereoPair as StereoPair
from .capture.source import StereoSource as StereoSource
from .errors import StereofaceError as StereofaceError
from .evaluation.conformal import evaluate_conformal as evaluate_conformal
from .evaluation.door import evaluate_door as evaluate_door
from .evaluation.stereo import evaluate_stereo as evaluate_stereo
from .geometry.rig import Rig as Rig
from .geometry.rig_file import read_rig as read_rig
from .geometry.rig_import import import_rig as import_rig
from .imaging.pairs import Failure as Failure
from .imaging.pairs import Pair as Pair
from .imaging.quality import Quality as Quality
from .landmarks.model import load_model as load_model
from .recognition.classification import Candidate as Candidate
from .uncertainty.budget import Budget as Budget
from .uncertainty.propagation import Distance as Distance
from .uncertainty.propagation import MaskUncertainty as MaskUncertainty
from .workflows.calibrating import Calibration as Calibration
from .workflows.calibrating import calibrate as calibrate
from .workflows.calibrating_check import check_rig as check_rig
from .workflows.cameras import list_cameras as list_cameras
from .workflows.cameras import open_cameras as open_cameras
from .workflows.characterising import characterize as characterize
from .workflows.comparing import Tolerances as Tolerances
from .workflows.comparing import compare as compare
from .workflows.conformal_identifying import ConformalCandidate as ConformalCandidate
from .workflows.conformal_identifying import (
    ConformalIdentification as ConformalIdentification,
)
from .workflows.conformal_identifying import (
    ConformalIdentifier as ConformalIdentifier,
)
from .workflows.conformal_identifying import identify_conformal as identify_conformal
from .workflows.demo import samples_folder as samples_folder
from .workflows.embedding_weights import fetch_weights as fetch_weights
from .workflows.enrolling import Enrolment as Enrolment
from .workflows.enrolling import enroll as enroll
from .workflows.faces import Face as Face
from .workflows.faces import Measurement as Measurement
from .workflows.faces import measure_images as measure_images
from .workflows.guided_calibration import GuidedCalibration as GuidedCalibration
from .workflows.identifying import Identification as Identification
from .workflows.identifying import Identifier as Identifier
from .workflows.identifying import identify as identify
from .workflows.landmarking import Landmarks as Landmarks
from .workflows.landmarking import find_landmarks as find_landmarks
from .workflows.live import enroll_live as enroll_live
from .workflows.live import identify_live as identify_live
from .workflows.measuring import measure as measure
from .workflows.options import Options as Options
from .workflows.recording import record as record
from .workflows.simulating import Cohort as Cohort
from .workflows.simulating import simulate as simulate
from .workflows.sites import backup as backup
from .workflows.sites import init_site as init_site
from .workflows.sites import restore as restore
from .workflows.sites import set_site_rig as set_site_rig
from .workflows.sites import site_rig as site_rig
