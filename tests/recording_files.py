"""Writes one array capture in each form that users have."""

import hashlib
import json
import struct
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pmt
from flowgraphs import tag
from gnuradio import blocks, gr
from scipy.io import savemat, wavfile

RATE, FREQUENCY = 2_400_000, 433_920_000


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def parts(x):
    """I, Q of each antenna, sample after sample."""
    return np.ascontiguousarray(x.T, np.complex64).view(np.float32)


def raw(path, x, kind="cf32"):
    values = {
        "cf32": lambda v: v,
        "sc16": lambda v: np.round(v * 32768).astype("<i2"),
        "big": lambda v: np.round(v * 32768).astype(">i2"),
        "sc8": lambda v: np.round(v * 128).astype("i1"),
        "cu8": lambda v: np.round(v * 127.5 + 127.5).astype("u1"),
    }[kind](parts(x))
    values.tofile(path)
    return [path]


def raw_per_antenna(folder, x, pattern="ch{}.cf32", kind="cf32"):
    """In the order in which a shell lists them."""
    return sorted(raw(folder / pattern.format(k), x[[k]], kind)[0] for k in range(len(x)))


def sigmf(base, x, kind="cf32", fields=None, captures=None):
    data, meta = (base.with_name(f"{base.name}.sigmf-{end}") for end in ("data", "meta"))
    raw(data, x, kind)
    datatype = {"cf32": "cf32_le", "sc16": "ci16_le", "big": "ci16_be", "cu8": "cu8"}[kind]
    known = {
        "core:datatype": datatype,
        "core:version": "1.0.0",
        "core:num_channels": len(x),
        "core:sample_rate": RATE,
        "core:sha512": hashlib.sha512(data.read_bytes()).hexdigest(),
    }
    captures = captures or [{"core:sample_start": 0, "core:frequency": FREQUENCY}]
    content = {"global": known | (fields or {}), "captures": captures, "annotations": []}
    meta.write_text(json.dumps(content, indent=2))
    return [meta]


def collection(folder, x, pattern="rx {}"):
    """Its order of streams is not that of their names."""
    names = [pattern.format(chr(ord("z") - k)) for k in range(len(x))]
    for name, row in zip(names, x, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        sigmf(folder / name, row[None])
    streams = [{"name": name, "hash": ""} for name in names]
    path = folder / "array.sigmf-collection"
    path.write_text(json.dumps({"collection": {"core:version": "1.2.0", "core:streams": streams}}))
    return [path]


def archive(folder, name):
    """Moves all that is in the folder into an archive."""
    members, path = sorted(p for p in folder.rglob("*") if p.is_file()), folder / name
    zipped = name.endswith("zip")
    mode = "w:gz" if name.endswith("gz") else "w"
    with zipfile.ZipFile(path, "w") if zipped else tarfile.open(path, mode) as packed:
        for member in members:
            (packed.write if zipped else packed.add)(
                member, f"capture/{member.relative_to(folder)}"
            )
            member.unlink()
    return [path]


def npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)
    return [path]


def npz(path, save=np.savez, **arrays):
    save(path, **arrays)
    return [path]


def mat(path, **variables):
    savemat(path, variables, appendmat=False)
    return [path]


def mat73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            name = name.replace("__", "/")  # a struct is a group
            value = np.ascontiguousarray(np.atleast_2d(value).T)
            if np.iscomplexobj(value):
                value = value.astype(complex).view([("real", float), ("imag", float)])
            file[name] = value
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return [path]


def wav(path, columns):
    wavfile.write(path, RATE, np.round(columns * 32768).astype(np.int16))
    return [path]


def riff_chunk(name, body, size=None):
    return struct.pack("<4sI", name, len(body) if size is None else size) + body


def pcm16(x):
    return np.round(parts(x) * 32768).astype("<i2").tobytes()


def riff(path, channels, *chunks, size=None, kind=b"RIFF", bits=16, alignment=None, lead=b""):
    """A WAV file made by hand: `lead`, the format, then `chunks`."""
    alignment = alignment or channels * bits // 8
    layout = struct.pack("<2H2I2H", 1, channels, RATE, RATE * alignment, alignment, bits)
    body = b"".join([b"WAVE", lead, riff_chunk(b"fmt ", layout), *chunks])
    path.write_bytes(riff_chunk(kind, body, size))
    return [path]


def meta_sink(path, x, tags=(), detached=False, closed=True):
    """By GNU Radio's own block, in segments of 70 samples, with the antennas as one vector."""
    tags = [tag(0, "rx_freq", float(FREQUENCY)), *tags]
    source = blocks.vector_source_c(x.T.ravel().tolist(), False, len(x), tags)
    sink = blocks.file_meta_sink(
        8 * len(x), str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, 70, pmt.make_dict(), detached
    )
    graph = gr.top_block()
    graph.connect(source, sink)
    sink.set_unbuffered(True)
    graph.run()
    while_open = {file: file.read_bytes() for file in path.parent.glob(f"{path.name}*")}
    sink.close()
    del graph, sink
    for file, content in {} if closed else while_open.items():
        file.write_bytes(content)
    return [path]


def radio_time(offset, seconds):
    made = tag(offset, "rx_time", None)
    made.value = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(float(seconds % 1)))
    return made


def kraken_frame(x, index, kind=0, frequency=FREQUENCY, length=None, time_ms=0, sync=1):
    header = bytearray(1024)
    words = {0: 0x2BF7B95A, 4: kind, 28: len(x), 64: length or x.shape[1], 84: index, 236: sync}
    for offset, value in words.items():
        struct.pack_into("<I", header, offset, value)
    for offset, value in {40: frequency, 56: RATE, 72: time_ms}.items():
        struct.pack_into("<Q", header, offset, value)
    return bytes(header) + x.astype("<c8").tobytes()


def kraken(folder, x, num_files=1, padding=0):
    """Twelve data frames after one of calibration noise."""
    frames = [kraken_frame(np.ones_like(x[:, :8]), 0, kind=3)]
    frames += [kraken_frame(piece, 1 + k) for k, piece in enumerate(np.array_split(x, 12, axis=1))]
    for number, indices in enumerate(np.array_split(range(len(frames)), num_files)):
        (folder / f"{number}.iqf").write_bytes(
            b"".join(frames[k] + bytes(padding) for k in indices)
        )
    return sorted(folder.glob("*.iqf"))
