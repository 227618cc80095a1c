"""The pip requirements, with NumPy held at GNU Radio's version: a newer one would break it.

As a program, prints those of the project and of one extra. scikit-build-core calls the hooks.
"""

import subprocess
import sys
from pathlib import Path


def numpy_requirement() -> str:
    probe = "import gnuradio.gr, numpy; print(numpy.__version__)"
    # An isolated build hides GNU Radio from its own Python, but not from the one beneath.
    beneath = Path(sys.base_prefix) / "bin/python{}.{}".format(*sys.version_info)
    for python in ([beneath, "-I"], [sys.executable, "-E"], [sys.executable]):
        found = subprocess.run([*python, "-c", probe], capture_output=True, text=True)
        if found.returncode == 0:
            return f"numpy=={found.stdout.split()[-1]}"
    return "numpy"


def dynamic_metadata(settings: object, project: object) -> dict[str, list[str]]:
    return {"dependencies": [numpy_requirement()]}


def dynamic_wheel(settings: object) -> dict[str, bool]:
    return {"dependencies": True}


if __name__ == "__main__":
    from pip._vendor import tomli  # tomllib needs Python 3.11, and conda-forge's may be 3.10

    project = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extra = project["optional-dependencies"].get(sys.argv[1], [])
    print(*project["dependencies"], *extra, numpy_requirement(), sep="\n")
