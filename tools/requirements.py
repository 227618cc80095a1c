"""Print the pip requirements of the project and of one extra, with NumPy held where it is."""

import sys
from pathlib import Path

import numpy
from pip._vendor import tomli  # tomllib needs Python 3.11, and Ubuntu 22.04 has 3.10

project = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extra = project["optional-dependencies"].get(sys.argv[1], [])
print(*project["dependencies"], *extra, f"numpy=={numpy.__version__}", sep="\n")
