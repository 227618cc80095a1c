"""Run the papers' experiments, and write their plots and tables."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..interruption import interruptibly
from ..progress import progress
from ..recordings.staging import staged
from .options import add_overwrite, whole
from .terminal import curve_tables

NAMES = ("binary", "array", "voices", "mixed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)} (default: all)")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("experiments"),
        metavar="DIR",
        help="default: %(default)s",
    )
    add("--runs", type=whole(1), metavar="N", help="at each SNR (default: each experiment's own)")
    add("--voices", type=Path, nargs=3, default=(), metavar="WAV", help="in place of codec2's")
    add("--seed", type=whole(0), default=0)
    add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    if unknown := [name for name in arguments.names if name not in NAMES]:
        raise ValueError(f"there is no experiment {unknown[0]!r}: choose from {', '.join(NAMES)}")
    from ..experiments import overdetermined, report, underdetermined
    from ..experiments.study import generator

    makers = {
        "binary": overdetermined.binary,
        "array": overdetermined.array,
        "voices": lambda: underdetermined.voices(arguments.voices),
        "mixed": underdetermined.mixed,
    }
    studies = {name: makers[name]() for name in arguments.names or NAMES}

    def is_result(path: Path) -> bool:
        return any(report.is_result(path, name) for name in studies)

    voices = arguments.voices if "voices" in studies else ()
    with staged(arguments.output, is_result, arguments.overwrite, voices) as staging:
        for name, study in studies.items():
            paths = report.paths(staging, name)
            study = replace(study, runs=arguments.runs or study.runs)
            with progress(study.runs * len(study.values), name, "run") as bar:
                curves = study.run(arguments.seed, bar.update)
            report.write(curves, *paths)
            if study.waveforms:
                waveforms = interruptibly(study.waveforms, generator(arguments.seed, 0))
                path = staging.path(f"{name}_waveforms.png")
                report.draw_waveforms(path, study.title, waveforms)
            print(f"{name}: {study.title}\n\n{curve_tables(curves)}\n", flush=True)
    print(f"The plots and tables are in {arguments.output}")
