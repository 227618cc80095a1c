"""Tells the files that gr_amlss wrote from others of the same names."""

import json
from pathlib import Path

import numpy as np

RECORDER = "gr-amlss"
PICTURE_METADATA = {"Software": RECORDER}
# Releases 0.1.0 and 0.2.0 did not sign the overview. It has this size, and these lines of a frame.
UNSIGNED_SIZE = (1170, 830)
UNSIGNED_FRAME = (np.s_[85:395, 82], np.s_[83, 85:500], np.s_[398, 85:500])
DARK = 100


def is_own_recording(path: Path, description: str) -> bool:
    """`path` is either file of a recording of ours whose description begins so."""
    meta = path.with_suffix(".sigmf-meta")
    if path.suffix not in (".sigmf-meta", ".sigmf-data") or not meta.is_file():
        return False
    try:
        fields = json.loads(meta.read_bytes())["global"]
        return (
            fields["core:recorder"] == RECORDER
            and fields["core:description"].startswith(description)
            and "core:dataset" not in fields
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False


def software_of(path: Path) -> str:
    """The program that a PNG names as its maker; nothing for any other file."""
    from PIL import Image

    if not path.is_file():
        return ""
    try:
        with Image.open(path, formats=["PNG"]) as picture:
            picture.verify()
            return picture.info.get("Software", "")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return ""


def is_own_picture(path: Path) -> bool:
    """It bears our name, or is the overview of an earlier release."""
    from PIL import Image

    software = software_of(path)
    if not software.startswith("Matplotlib"):
        return software == RECORDER
    with Image.open(path) as picture:
        return picture.size == UNSIGNED_SIZE and all(
            np.array(picture.convert("L"))[line].max() < DARK for line in UNSIGNED_FRAME
        )
