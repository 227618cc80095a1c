"""Time the module beside its peers. Each bench_NAME.py here yields rows from its measure()."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
GROUPS = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
parser.add_argument("groups", nargs="*", help=f"any of: {', '.join(GROUPS)} (default: all)")
parser.add_argument("--instruction-set", help="force one, such as AVX2")
arguments = parser.parse_args()
if unknown := set(arguments.groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(unknown)}")

# These are read when GNU Radio and NumPy are first imported.
os.environ.update(GR_CONF_PERFCOUNTERS_ON="True", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.append(str(HERE.parent / "tests"))  # for its scenes

if arguments.instruction_set:
    extension = import_module("gnuradio.amlss.amlss_python")
    available = extension._instruction_sets()
    if arguments.instruction_set not in available:
        parser.error(f"the instruction sets here are {', '.join(available)}")
    extension._use_instruction_set(available[arguments.instruction_set])

for group in arguments.groups or GROUPS:
    print(f"\n{group}")
    for row in import_module(f"bench_{group}").measure():
        print(" ", row, flush=True)
