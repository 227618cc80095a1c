"""From the files that a user names to one capture."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from .axes import checked_axes
from .capture import Capture, RecordingError, hertz
from .formats import format_of, main_file, read_file, read_frames
from .names import in_numeric_order
from .parts import arranged
from .raw import PARTS
from .recording import Hints, Recording
from .timeline import Range, agreed_rate, side_by_side

File = str | Path


def open_capture(
    files: File | Sequence[File | Sequence[File]],
    *,
    format: str | None = None,
    channels: int | None = None,
    header_bytes: int = 0,
    variables: str | Sequence[str] = (),
    axes: str | Sequence[str] = (),
    iq: bool | None = None,
    join: bool = True,
    sample_rate: float | None = None,
    frequency: float | None = None,
    start: int | None = None,
    samples: int | None = None,
    start_time: float | None = None,
    duration: float | None = None,
    checksum: bool = True,
) -> Capture:
    """Opens one file with all the antennas, or several that hold some each.

    A list in place of a file holds parts that follow one another in time. The keywords do what
    the options of `gr_amlss separate` do. Raises RecordingError.
    """
    files = [files] if isinstance(files, File) else files
    is_joined = not all(isinstance(entry, File) for entry in files)
    groups = _groups(files, is_joined)
    hints = Hints(
        format or "",
        header_bytes=_whole(header_bytes, "header_bytes", 0),
        variables=[variables] if isinstance(variables, str) else variables,
        axes=checked_axes(axes),
        iq=iq,
    )
    formats = {path: format_of(path, hints) for group in groups for path in group}
    is_raw = formats[groups[0][0]] in PARTS
    if channels is not None and (channels < 1 or (is_raw and channels % len(groups))):
        raise RecordingError(f"--channels {channels} cannot be shared among {len(groups)} files")
    each = channels // len(groups) if channels else 1 if len(groups) > 1 else None
    are_frames = set(formats.values()) == {"iqf"}

    with ExitStack() as stack:
        read = {
            path: read_file(path, replace(hints, format=kind, channels=each), stack)
            for path, kind in formats.items()
            if not are_frames
        }
        rows = [[read_frames(list(formats))]] if are_frames else _rows(groups, read)
        if is_joined and len(formats) == 1:  # one collection or archive, of parts
            rows = [[recording for row in rows for recording in row]]
        recordings = [recording for row in rows for recording in row]
        rate = hertz(sample_rate, "--sample-rate", positive=True) or agreed_rate(recordings)
        wanted = Range(
            _in_samples(start, "start", start_time, "--start-time", rate, 0) or 0,
            _in_samples(samples, "samples", duration, "--duration", rate, 1),
        )
        capture = side_by_side(
            arranged(recordings, rate) if join and not is_joined else rows,
            rate,
            hertz(frequency, "--frequency"),
            wanted,
        )
        if channels not in (None, capture.num_antennas):
            raise RecordingError(
                f"--channels is {channels}, but the recording has {capture.num_antennas} antennas"
            )
        capture.paths += [path for found in read.values() for r in found for path in r.paths]
        capture.names = list(map(str, formats)) if are_frames else capture.names
        for claim in capture.checksums if checksum else []:
            claim.verify()
        capture.files = stack.pop_all()
    return capture


def _groups(files: Sequence[File | Sequence[File]], is_joined: bool) -> list[list[Path]]:
    """The files of each antenna, or of each set of antennas."""

    def ordered(names: Sequence[File]) -> list[Path]:
        return in_numeric_order(list(dict.fromkeys(main_file(Path(name)) for name in names)))

    groups = [ordered([entry] if isinstance(entry, File) else entry) for entry in files]
    if not groups or not all(groups):
        raise RecordingError("no file was given")
    return groups if is_joined else [[path] for path in ordered([path for (path,) in groups])]


def _rows(groups: list[list[Path]], read: dict[Path, list[Recording]]) -> list[list[Recording]]:
    """The parts of each antenna. A pattern such as rx.* names a recording by each of its files."""
    owners: dict[Path, Path] = {}
    rows: list[list[Recording]] = []
    for group in groups:
        parts = [
            [r for r in read[path] if owners.setdefault(Path(r.name).resolve(), path) == path]
            for path in group
        ]
        parts = [part for part in parts if part]
        if len(set(map(len, parts))) > 1:
            raise RecordingError(f"the files to be joined to {group[0]} differ in their antennas")
        rows += map(list, zip(*parts, strict=True))
    return rows


def _whole(value: float, name: str, least: int) -> int:
    if not value >= least or value % 1:
        raise RecordingError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(value)


def _in_samples(
    count: int | None, name: str, seconds: float | None, option: str, rate: float | None, least: int
) -> int | None:
    """What a user gave either as a count of samples or in seconds."""
    if seconds is None:
        return None if count is None else _whole(count, name, least)
    if count is not None:
        raise RecordingError(f"give --{name} or {option}, not both")
    if rate is None:
        raise RecordingError(f"{option} needs the sample rate: give --sample-rate, or --{name}")
    if not 0 <= seconds * rate < float("inf"):
        raise RecordingError(f"{option} cannot be {seconds} seconds")
    return max(round(seconds * rate), least)
