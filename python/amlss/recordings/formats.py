"""The formats by name, and the reader of each."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from .capture import RecordingError
from .kraken import data_frames, join_frames
from .matlab import read_mat
from .meta_sink import has_headers, read_meta_sink
from .numpy_files import read_npy, read_npz
from .raw import PARTS, read_raw
from .recording import Hints, Recording
from .storage import Paired
from .wav import read_wav

ENDINGS = {
    "cf32": (".cf32", ".fc32", ".cfile", ".c64"),
    "sc16": (".sc16", ".cs16", ".ci16"),
    "cu8": (".cu8",),
    "sc8": (".sc8", ".cs8", ".ci8"),
    "sigmf": tuple(
        f".sigmf{end}" for end in ("", "-meta", "-data", "-collection", ".gz", ".xz", ".zip")
    ),
    "npy": (".npy",),
    "npz": (".npz",),
    "mat": (".mat",),
    "wav": (".wav", ".rf64"),
    "iqf": (".iqf",),
    "meta": (),
}


def _read_sigmf(path: Path, hints: Hints, files: ExitStack) -> list[Recording]:
    from .sigmf_reader import read_sigmf  # slow to import

    return read_sigmf(path, hints, files)


READERS = dict.fromkeys(PARTS, read_raw) | {
    "sigmf": _read_sigmf,
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_mat,
    "wav": read_wav,
    "meta": read_meta_sink,
}


def main_file(path: Path) -> Path:
    """A SigMF recording also goes by its base name, and a File Meta Sink's by its headers."""
    meta, headed = Path(f"{path}.sigmf-meta"), Path(str(path).removesuffix(".hdr"))
    return meta if not path.is_file() and meta.is_file() else headed if headed.is_file() else path


def format_of(path: Path, hints: Hints) -> str:
    if not path.exists():
        raise RecordingError(f"{path}: no such file")
    if not path.is_file():
        raise RecordingError(f"{path}: it is a folder, a pipe or a device: name plain files")
    if not path.stat().st_size:
        raise RecordingError(f"{path}: the file is empty")
    named = (kind for kind, ends in ENDINGS.items() if path.name.lower().strip().endswith(ends))
    kind = hints.format or next(named, "")
    with _reading(path, kind):
        if kind in ("", *PARTS) and not hints.header_bytes and has_headers(path):
            return "meta"
    if kind not in ENDINGS:
        raise RecordingError(f"{path}: its format is unknown: give --format {'|'.join(ENDINGS)}")
    if hints.header_bytes and kind not in PARTS:
        raise RecordingError(f"{path}: --header-bytes is for raw files: give their --format too")
    return kind


def read_file(path: Path, hints: Hints, files: ExitStack) -> list[Recording]:
    """`files` takes what must stay open."""
    with _reading(path, hints.format):
        if hints.format == "iqf":
            raise RecordingError("KrakenSDR frames cannot be combined with other formats")
        return [
            replace(
                recording,
                samples=Paired(samples)
                if (samples := recording.samples).real and hints.iq
                else samples,
                name=recording.name or str(path),
                paths=[path, *recording.paths],
            )
            for recording in READERS[hints.format](path, hints, files)
        ]


def read_frames(paths: list[Path]) -> Recording:
    """KrakenSDR's files always follow one another."""
    files = []
    notes: list[str] = []
    for path in paths:
        with _reading(path, "iqf"):
            files.append(list(data_frames(path, notes)))
    return replace(join_frames(files, notes), name=str(paths[0]), paths=paths)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Names the file in any error. The libraries raise all kinds of them on a damaged file."""
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{path}: {error}") from None
    except ModuleNotFoundError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise RecordingError(f"{error.filename}: {error.strerror}") from None
        detail = str(error).partition("\n")[0] or type(error).__name__
        raise RecordingError(
            f"{path}: not a valid {kind} file ({detail}): it is corrupt, or needs another --format"
        ) from error
