"""Blind separation of co-channel transmitters with an uncalibrated antenna array."""

from .amlss_python import *  # noqa: F403
from .arrays import Result as Result
from .arrays import Separator as Separator
from .arrays import separate as separate
