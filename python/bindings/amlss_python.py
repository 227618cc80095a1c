"""Python imports this file only if the extension beside it was built for another Python."""

import sys
from pathlib import Path

_built = ", ".join(path.name for path in Path(__file__).parent.glob("amlss_python.*.so"))
raise ImportError(
    f"gr-amlss has no extension for {sys.executable} ({sys.implementation.cache_tag}), "
    f"only: {_built or 'none'}. Run the Python that it and GNU Radio were built for or, if "
    "GNU Radio has moved to this one, build and install gr-amlss again."
)
