"""From the files that a user names to one capture."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ..arrays import MAX_ANTENNAS
from .capture import Capture, Hints, RecordingError, Segment, hertz
from .kraken import Frame, data_frames, join_frames
from .matlab import read_mat
from .names import in_antenna_order
from .raw import PARTS, read_raw
from .tables import read_npy, read_wav

ENDINGS = {
    "cf32": (".cf32", ".fc32", ".cfile", ".c64"),
    "sc16": (".sc16", ".cs16", ".ci16"),
    "cu8": (".cu8",),
    "sc8": (".sc8", ".cs8", ".ci8"),
    "sigmf": tuple(
        f".sigmf{end}" for end in ("", "-meta", "-data", "-collection", ".gz", ".xz", ".zip")
    ),
    "npy": (".npy",),
    "mat": (".mat",),
    "wav": (".wav",),
    "iqf": (".iqf",),
}

# Recorders stop their channels a few buffers apart; a shorter file is of some other capture.
SHORTEST_SHARE = 0.9
# No method can learn from less, and below this an array's orientation is a guess.
MIN_SAMPLES = MAX_ANTENNAS + 1


def open_capture(
    files: str | Path | Sequence[str | Path],
    *,
    format: str | None = None,
    channels: int | None = None,
    variables: str | Sequence[str] = (),
    iq: bool | None = None,
    sample_rate: float | None = None,
    frequency: float | None = None,
    samples: int | None = None,
    checksum: bool = True,
) -> Capture:
    """Opens one file with all the antennas, or several that hold some each.

    The keywords do what the options of `gr_amlss separate` do. Raises RecordingError.
    """
    files = [files] if isinstance(files, str | Path) else files
    variables = [variables] if isinstance(variables, str) else variables
    if samples is not None and (not samples >= 1 or samples % 1):
        raise RecordingError(f"samples must be a whole number of at least 1, not {samples}")
    paths = in_antenna_order([_completed(Path(file)) for file in files])
    if not paths:
        raise RecordingError("no file was given")
    formats = [_format_of(path, format) for path in paths]
    if channels is not None and (channels < 1 or channels % len(paths) and formats[0] in PARTS):
        raise RecordingError(f"--channels {channels} cannot be shared among {len(paths)} files")
    each = channels // len(paths) if channels else 1 if len(paths) > 1 else None
    hints = Hints(None, each, variables, iq)

    with ExitStack() as stack:
        if set(formats) == {"iqf"}:
            captures = [_read_frames(paths)]
        else:
            captures = []
            for path, kind in zip(paths, formats, strict=True):
                with _reading(path, kind):
                    captures += _read(path, replace(hints, format=kind), stack)
                captures = _each_once(captures)
        capture = _side_by_side(captures, sample_rate, frequency, samples and int(samples))
        if channels not in (None, capture.num_antennas):
            raise RecordingError(
                f"--channels is {channels}, but the recording has {capture.num_antennas} antennas"
            )
        for claim in capture.checksums if checksum else []:
            claim.verify()
        capture.paths = [*paths, *(path for each in captures for path in each.paths)]
        capture.files = stack.pop_all()
    return capture


def _completed(path: Path) -> Path:
    """A SigMF recording also goes by its name without an ending."""
    meta = Path(f"{path}.sigmf-meta")
    return meta if not path.is_file() and meta.is_file() else path


def _format_of(path: Path, given: str | None) -> str:
    if not path.exists():
        raise RecordingError(f"{path}: no such file")
    if not path.is_file():
        raise RecordingError(f"{path}: it is a folder, a pipe or a device: name plain files")
    if not path.stat().st_size:
        raise RecordingError(f"{path}: the file is empty")
    named = (kind for kind, ends in ENDINGS.items() if path.name.lower().strip().endswith(ends))
    kind = given or next(named, None)
    if kind is None or kind not in ENDINGS:
        raise RecordingError(f"{path}: its format is unknown: give --format {'|'.join(ENDINGS)}")
    return kind


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Names the file in any error. The libraries raise all kinds of them on a damaged file."""
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{path}: {error}") from None
    except ModuleNotFoundError:
        raise
    except PermissionError as error:
        raise RecordingError(f"{error.filename}: {error.strerror}") from None
    except Exception as error:
        detail = str(error).partition("\n")[0] or type(error).__name__
        raise RecordingError(
            f"{path}: not a valid {kind} file ({detail}): it is corrupt, or needs another --format"
        ) from error


def _read(path: Path, hints: Hints, stack: ExitStack) -> list[Capture]:
    if hints.format == "sigmf":
        from .sigmf_reader import read_sigmf  # slow to import

        return read_sigmf(path, stack)
    if hints.format == "iqf":
        raise RecordingError("KrakenSDR frames cannot be combined with other formats")
    reader = {"npy": read_npy, "mat": read_mat, "wav": read_wav}.get(str(hints.format), read_raw)
    return [replace(capture, names=[str(path)]) for capture in reader(path, hints, stack)]


def _read_frames(paths: list[Path]) -> Capture:
    frames: list[Frame] = []
    for path in dict.fromkeys(paths):
        with _reading(path, "iqf"):
            frames += data_frames(path)
    return replace(join_frames(frames), names=list(map(str, paths)))


def _each_once(captures: list[Capture]) -> list[Capture]:
    """A pattern such as capture.* names a SigMF recording by each of its files."""
    unique = list({Path(capture.names[0]).resolve(): capture for capture in captures}.values())
    if sum(capture.num_antennas for capture in unique) > MAX_ANTENNAS:
        raise RecordingError(f"there are more than {MAX_ANTENNAS} antennas: give fewer")
    return unique


def _agreed(values: list[float | None], what: str, option: str) -> float | None:
    known = sorted({value for value in values if value is not None})
    if len(known) > 1:
        raise RecordingError(
            f"the files differ in {what}, {known[0]:.10g} and {known[-1]:.10g} Hz: give those of "
            f"one capture, or set it with {option}"
        )
    return next(iter(known), None)


def _side_by_side(
    captures: list[Capture], rate: float | None, frequency: float | None, samples: int | None
) -> Capture:
    parts = [part for capture in captures for part in capture.parts]
    if len({part.real for part in parts}) > 1:
        raise RecordingError("some channels are real and some complex: give those of one capture")
    shortest = min(captures, key=lambda capture: capture.length)
    longest = max(part.length for part in parts)
    length = min(shortest.length, samples or longest)
    if length < MIN_SAMPLES:
        raise RecordingError(
            f"{shortest.names[0]}: {length} samples are too few: it takes at least {MIN_SAMPLES}"
        )
    if length < SHORTEST_SHARE * min(longest, samples or longest):
        raise RecordingError(
            f"{shortest.names[0]} has {length} samples, but another channel has {longest}: if they "
            f"start together, give --samples {length}"
        )

    segments = max((capture.segments for capture in captures), key=len)
    first = hertz(frequency, "--frequency")
    if first is None:
        first = _agreed([c.segments[0].frequency for c in captures], "frequency", "--frequency")
    stated = segments[0].frequency  # segments that differ from it are retunes, and keep theirs
    segments = [replace(s, frequency=first) if s.frequency == stated else s for s in segments]
    by_start: dict[int, Segment] = {s.start: s for s in segments if s.start < length}
    notes = [note for capture in captures for note in capture.notes]
    if samples is None and length < longest:
        notes.append(f"the channels have {length} to {longest} samples; the excess is left out")
    return Capture(
        parts,
        hertz(rate, "--sample-rate", positive=True)
        or _agreed([c.sample_rate for c in captures], "sample rate", "--sample-rate"),
        list(by_start.values()),
        [name for capture in captures for name in capture.names],
        notes,
        length,
        [claim for capture in captures for claim in capture.checksums],
    )
