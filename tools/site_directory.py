"""Print, relative to an install prefix, the directory where this Python looks for packages."""

import site
import sys
import sysconfig
from pathlib import Path

prefix = Path(sys.argv[1])
searched = [Path(directory) for directory in site.getsitepackages()]
below = [path for path in searched if path.is_relative_to(prefix / "lib")]
standard = sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix})
print(Path(below[0] if below else standard).relative_to(prefix))
