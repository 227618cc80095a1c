"""Array recordings: reading them in the forms that users have, and writing SigMF."""

from .capture import Capture as Capture
from .capture import RecordingError as RecordingError
from .capture import Segment as Segment
from .opening import open_capture as open_capture
