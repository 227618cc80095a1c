import json
import multiprocessing
import os
import struct
import tracemalloc
from itertools import permutations

import h5py
import numpy as np
import pytest
import recording_files as write
import sigmf
from gnuradio import amlss
from hypothesis import given, settings
from hypothesis import strategies as st
from recording_files import FREQUENCY, RATE, pcm16, riff_chunk
from scenes import gaussian, scene
from scipy.io import wavfile

X = (0.15 * gaussian(np.random.default_rng(0), 12, 300)).astype(np.complex64)
TIME = np.arange(X.shape[1]) / RATE
EXTRAS = {"t": TIME, "Fs": float(RATE), "center_freq": float(FREQUENCY), "pilot": X[0] * 2}


def by_library(folder):
    meta = write.sigmf(folder / "cap", X)[0]
    sigmf.sigmffile.fromfile(meta).archive(folder / "packed.sigmf")
    return [folder / "packed.sigmf"]


def upper_case(folder):
    write.sigmf(folder / "cap", X)
    return [p.rename(p.with_name(p.name.upper())) for p in sorted(folder.iterdir())][1:]


def with_headers(folder):
    captures = [
        {"core:sample_start": 1000, "core:header_bytes": 5, "core:frequency": FREQUENCY},
        {"core:sample_start": 1100, "core:header_bytes": 3},
    ]
    fields = {"core:dataset": "x.bin", "core:trailing_bytes": 200, "core:offset": 1000}
    paths = write.sigmf(folder / "cap", X, fields=fields | {"core:sha512": None}, captures=captures)
    first, second = write.parts(X[:, :100]).tobytes(), write.parts(X[:, 100:]).tobytes()
    (folder / "x.bin").write_bytes(b"12345" + first + b"123" + second + bytes(200))
    return paths


def edited(paths, change):
    paths[0].write_bytes(change(paths[0].read_bytes()))
    return paths


def then_everything(_, folder):
    return sorted(folder.iterdir())


def holding(path, data):
    path.write_bytes(data)
    return [path]


def by_hand(*chunks, **layout):
    return lambda d: write.riff(d / "a.wav", 24, *chunks, **layout)


def cell(*arrays):
    return np.array([None, *arrays], object)[1:]


DATA = riff_chunk(b"data", pcm16(X))
AUXI = riff_chunk(b"auxi", struct.pack("<8H16xI128x", 2024, 5, 3, 1, 12, 30, 5, 250, FREQUENCY))
DS64 = riff_chunk(b"ds64", struct.pack("<3QI", len(DATA) + 76, len(pcm16(X)), 300, 0))
LIST = riff_chunk(b"LIST", b"INFO")
KIWI = [riff_chunk(b"kiwi", bytes(10)) + riff_chunk(b"data", pcm16(x)) for x in np.hsplit(X, 6)]
PCM24 = np.round(write.parts(X) * 2**23).astype("<i4")[..., None].view("u1")[..., :3].tobytes()
IQ = {"iq": True}
HALVES = np.stack([X.real, X.imag], axis=-1)
INTEGER_HALVES = np.round(HALVES * 32768).astype("<i2")

# Each form: how to write it, the options that it needs, and whether it holds the tuning.
FORMS = {
    "cf32 files": (lambda d: write.raw_per_antenna(d, X), {}, False),
    "cu8 files": (lambda d: write.raw_per_antenna(d, X, "My Run ch {}.CU8", "cu8"), {}, False),
    "sc16": (lambda d: write.raw(d / "a.sc16", X, "sc16"), {"channels": 12}, False),
    "sc8": (lambda d: write.raw(d / "a.bin", X, "sc8"), {"channels": 12, "format": "sc8"}, False),
    "two radios": (
        lambda d: write.raw(d / "b.cf32", X[:6]) + write.raw(d / "a.cf32", X[6:]),
        {"channels": 12},
        False,
    ),
    "sigmf": (lambda d: write.sigmf(d / "v1.2 cap", X), {}, True),
    "sigmf big-endian": (lambda d: write.sigmf(d / "cap", X, "big"), {}, True),
    "sigmf by pattern": (lambda d: then_everything(write.sigmf(d / "c", X, "cu8"), d), {}, True),
    "sigmf without an ending": (lambda d: write.sigmf(d / "v1.2", X) and d / "v1.2", {}, True),
    "sigmf upper case": (upper_case, {}, True),
    "sigmf with headers": (with_headers, {}, True),
    "sigmf from Windows": (
        lambda d: edited(write.sigmf(d / "cap", X), lambda b: b.decode().encode("utf-16")),
        {},
        True,
    ),
    "collection": (lambda d: write.collection(d, X), {}, True),
    "collection by pattern": (lambda d: then_everything(write.collection(d, X), d), {}, True),
    "library's archive": (by_library, {}, True),
    "gz": (lambda d: write.collection(d, X) and write.archive(d, "a.sigmf.gz"), {}, True),
    "zip": (lambda d: write.collection(d, X) and write.archive(d, "a.sigmf.zip"), {}, True),
    "archive of channels": (
        lambda d: [write.sigmf(d / f"ch{k}", X[[k]]) for k in range(12)]
        and write.archive(d, "a.sigmf"),
        {},
        True,
    ),
    "npy": (lambda d: write.npy(d / "a.npy", X), {}, False),
    "npy turned": (lambda d: write.npy(d / "A.NPY", X.T[None].astype(">c16")), {}, False),
    "npy of pairs": (lambda d: write.npy(d / "a.npy", write.parts(X)), {"iq": True}, False),
    "mat": (lambda d: write.mat(d / "a.mat", rx=X, note="text", **EXTRAS), {}, True),
    "mat turned": (lambda d: write.mat(d / "a.MAT", rx=X.T), {}, False),
    "mat chosen": (lambda d: write.mat(d / "a.mat", a=2 * X, b=X), {"variables": ["b"]}, False),
    "mat of channels": (
        lambda d: write.mat(d / "a.mat", t=TIME, **{f"ch{k}": X[k] for k in range(11, -1, -1)}),
        {},
        False,
    ),
    "mat chosen by one name": (
        lambda d: write.mat(d / "a.mat", tx=2 * X, rx=X),
        {"variables": "rx", "samples": 3e2},
        False,
    ),
    "mat of I and Q": (lambda d: write.mat(d / "a.mat", Q=X.imag, I=X.real, t=TIME), {}, False),
    "mat of halves, chosen": (
        lambda d: write.mat73(d / "a.mat", rxRe=X.real, rxIm=X.imag, tx=X),
        {"variables": ["rxIm", "rxRe"], "iq": True},
        False,
    ),
    "mat 7.3": (lambda d: write.mat73(d / "a.mat", rx=X, **EXTRAS), {}, True),
    "wav": (lambda d: write.wav(d / "a.wav", write.parts(X)), {"iq": True}, False),
    "wav of floats": (
        lambda d: wavfile.write(d / "a.wav", RATE, write.parts(X)) or d / "a.wav",
        IQ,
        False,
    ),
    "wav of 24 bits": (by_hand(riff_chunk(b"data", PCM24), bits=24), IQ, False),
    "wav of SDRuno": (by_hand(AUXI, DATA, LIST), {}, True),
    "wav of SDR Console": (
        by_hand(riff_chunk(b"auxi", "<?xml v".encode("utf-16-le") * 9), DATA),
        {},
        False,
    ),
    "wav of two tuners": (by_hand(DATA, alignment=4), IQ, False),
    "wav of KiwiSDR": (by_hand(*KIWI), {}, False),
    "wav never closed": (by_hand(riff_chunk(b"data", pcm16(X), 0), size=0), IQ, False),
    "wav with a stale size": (by_hand(riff_chunk(b"data", pcm16(X), 480), size=516), IQ, False),
    "wav from a pipe": (by_hand(riff_chunk(b"data", pcm16(X), 2**32 - 1)), IQ, False),
    "wav with a label": (lambda d: edited(by_hand(DATA)(d), lambda b: b + b"TAG" * 43), IQ, False),
    "rf64": (
        by_hand(riff_chunk(b"data", pcm16(X), 2**32 - 1), LIST * 9, kind=b"RF64", lead=DS64),
        IQ,
        False,
    ),
    "sigmf of I and Q": (
        lambda d: write.sigmf(
            d / "a", X, fields={"core:datatype": "rf32_le", "core:num_channels": 24}
        ),
        IQ,
        True,
    ),
    "sigmf segment past the end": (
        lambda d: write.sigmf(
            d / "a", X, captures=[{"core:sample_start": k} for k in (0, 99, 999)]
        ),
        {},
        False,
    ),
    "collection in folders": (lambda d: write.collection(d, X, "ant {}/rx"), {}, True),
    "archive of folders": (
        lambda d: write.collection(d, X, "ant {}/rx") and write.archive(d, "a.sigmf"),
        {},
        True,
    ),
    "raw after a header": (
        lambda d: edited(write.raw(d / "a.cf32", X), lambda data: b"recorder" + b"?" + data),
        {"channels": 12, "header_bytes": 9},
        False,
    ),
    "raw in parts": (
        lambda d: [
            sorted(write.raw(d / f"{k}.cf32", x)[0] for k, x in enumerate(np.hsplit(X, 12)))
        ],
        {"channels": 12},
        False,
    ),
    "raw antennas in parts": (
        lambda d: [
            write.raw(d / f"{k}a.cf32", X[[k], :99]) + write.raw(d / f"{k}b.cf32", X[[k], 99:])
            for k in range(12)
        ],
        {},
        False,
    ),
    "meta sink": (lambda d: write.meta_sink(d / "a.dat", X), {}, True),
    "meta sink never closed": (lambda d: write.meta_sink(d / "a.cf32", X, closed=False), {}, True),
    "meta sinks with .hdr": (
        lambda d: then_everything(
            [write.meta_sink(d / f"ch{k}", X[[k]], detached=True, closed=k % 2) for k in range(12)],
            d,
        ),
        {},
        True,
    ),
    "npy with an axis for I and Q": (lambda d: write.npy(d / "a.npy", INTEGER_HALVES), {}, False),
    "npy with I and Q first": (lambda d: write.npy(d / "a.npy", HALVES.T), IQ, False),
    "npy of records": (
        lambda d: write.npy(d / "a.npy", INTEGER_HALVES.view([("re", "<i2"), ("im", "<i2")])),
        {},
        False,
    ),
    "npy of named axes": (
        lambda d: write.npy(d / "a.npy", HALVES.reshape(12, 30, 10, 2).T),
        {"axes": "iq,time,frame,antenna"},
        False,
    ),
    "npz": (lambda d: write.npz(d / "a.npz", rx=X, note="text", extra={}, **EXTRAS), {}, True),
    "npz chosen": (
        lambda d: write.npz(d / "a.npz", np.savez_compressed, tx=2 * X, rx=X, **EXTRAS),
        {"variables": "rx"},
        True,
    ),
    "mat struct": (
        lambda d: write.mat(d / "a.mat", tx={"fs": 1}, run={"rx": {"iq": X, "by": "me"}, **EXTRAS}),
        {},
        True,
    ),
    "mat struct chosen": (
        lambda d: write.mat(d / "a.mat", tx={"iq": 2 * X}, rx={"I": X.real, "Q": X.imag}),
        {"variables": "rx"},
        False,
    ),
    "mat cell chosen": (
        lambda d: write.mat(d / "a.mat", rx=cell(X[:5], X[5:])),
        {"variables": ["rx{1}", "rx{2}"]},
        False,
    ),
    "mat 7.3 struct": (
        lambda d: write.mat73(d / "a.mat", rx__iq=X, rx__fs=RATE, rx__fc=FREQUENCY),
        {},
        True,
    ),
    "mat 7.3 of named axes": (
        lambda d: write.mat73(d / "a.mat", rx=X.reshape(12, 3, 100)),
        {"axes": ["antenna", "frame", "time"]},
        False,
    ),
    "kraken's recorder": (lambda d: write.kraken(d, X, 13, padding=1 << 18), {}, True),
    "kraken": (lambda d: write.kraken(d, X), {}, True),
    "kraken files": (lambda d: write.kraken(d, X, 13), {}, True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(tmp_path, form):
    make, options, tuned = FORMS[form]
    with amlss.open_capture(make(tmp_path), **options) as capture:
        whole = capture.read()
        np.testing.assert_allclose(whole, X, atol=0.006)
        pieces = [capture.read(start, 70) for start in range(0, 300, 70)]
        np.testing.assert_array_equal(np.hstack(pieces), whole)
        if tuned:
            assert (capture.sample_rate, capture.segments[0].frequency) == (RATE, FREQUENCY)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("frames", [2, 8])
def test_antennas_are_told_from_frames_by_their_signals(rng, tmp_path, order, frames):
    x = scene(rng, length=8000).x.astype(np.complex64)
    paths = write.npy(tmp_path / "a.npy", x.reshape(4, frames, -1).transpose(order))
    np.testing.assert_array_equal(read_whole(paths), x)


def test_many_frames_lie_where_each_program_puts_them(rng, tmp_path):
    x = gaussian(rng, 2, 4000).astype(np.complex64)
    frames = x.reshape(2, 40, 100).swapaxes(0, 1)
    for paths in write.npy(tmp_path / "a.npy", frames), write.mat(tmp_path / "a.mat", x=frames.T):
        np.testing.assert_array_equal(read_whole(paths), x)


@pytest.mark.parametrize(
    ("form", "cut", "length"),
    [("wav", 500, 289), ("wav of KiwiSDR", 2414, 250), ("kraken", 9, 275), ("meta sink", 100, 298)],
)
def test_file_cut_short_gives_what_it_has(tmp_path, form, cut, length):
    make, options, _ = FORMS[form]
    with amlss.open_capture(edited(make(tmp_path), lambda data: data[:-cut]), **options) as capture:
        np.testing.assert_allclose(capture.read(), X[:, :length], atol=1e-4)
        assert "cut short" in capture.notes[0]


def test_wav_beyond_its_32_bit_size_is_read_to_the_end(tmp_path):
    (path,) = by_hand(DATA)(tmp_path)
    os.truncate(path, path.stat().st_size + 3 * 2**32)
    with amlss.open_capture(path, iq=True) as capture:
        assert capture.length == 300 + 3 * 2**32 // 48
        np.testing.assert_allclose(capture.read(0, 300), X, atol=1e-4)


def test_wav_s_start_time(tmp_path):
    with amlss.open_capture(by_hand(AUXI, DATA)(tmp_path)) as capture:
        assert capture.segments[0].datetime == "2024-05-01T12:30:05.250Z"


def test_integer_scales(tmp_path):
    for name, values, expected in (
        ("a.cu8", np.array([0, 255], "u1"), -1 + 1j),
        ("a.sc16", np.array([-32768, 16384], "<i2"), -1 + 0.5j),
    ):
        np.tile(values, 50).tofile(tmp_path / name)
        with amlss.open_capture(tmp_path / name, channels=1) as capture:
            np.testing.assert_allclose(capture.read(), expected, atol=1e-6)


def test_real_sensors(tmp_path):
    with amlss.open_capture(write.wav(tmp_path / "a.wav", X[:2].real.T), iq=False) as capture:
        assert capture.read().dtype == np.float32
        np.testing.assert_allclose(capture.read(), X[:2].real, atol=1e-4)


def test_unequal_lengths_are_trimmed(tmp_path):
    paths = edited(write.raw_per_antenna(tmp_path, X), lambda data: data[:-83])
    with amlss.open_capture(paths) as capture:
        np.testing.assert_array_equal(capture.read(), X[:, :289])
        assert "289 to 300" in capture.notes[-1]


def read_whole(paths):
    with amlss.open_capture(paths) as capture:
        return capture.read()


def test_mat_opens_in_a_pool_worker(tmp_path):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(
            pool.apply(read_whole, [write.mat(tmp_path / "a.mat", x=X)]), X
        )


@pytest.mark.parametrize("span", [(-10, 5), (0, -5)])
def test_negative_spans_are_refused(tmp_path, span):
    with amlss.open_capture(write.npy(tmp_path / "a.npy", X)) as capture:
        pytest.raises(ValueError, capture.read, *span).match("at least 0")


def huge_npy(folder):
    with (folder / "a.npy").open("wb") as file:
        header = {"descr": "<c8", "fortran_order": False, "shape": (4, 10**13)}
        np.lib.format.write_array_header_1_0(file, header)
    return [folder / "a.npy"]


def huge_mat73(folder):
    with h5py.File(write.mat73(folder / "a.mat")[0], "r+") as file:
        file.create_dataset("x", (10**13, 4), "f8", chunks=(100, 4))
    return [folder / "a.mat"]


def huge_mat(folder):
    shape, claim = np.int32(X.shape).tobytes(), np.int32([12, 2**31 - 1]).tobytes()
    return edited(write.mat(folder / "a.mat", x=X), lambda data: data.replace(shape, claim))


def meta_with(**fields):
    return lambda d: write.sigmf(d / "a", X, fields={f"core:{k}": v for k, v in fields.items()})


def meta_edited(old, new):
    return lambda d: edited(write.sigmf(d / "a", X), lambda text: text.replace(old, new))


REFUSALS = {
    "no such file": lambda d: [d / "a.npy"],
    "folder": lambda d: [d],
    "empty": lambda d: holding(d / "a.cf32", b""),
    "--format cf32|": lambda d: write.raw(d / "a.iq", X),
    "--channels N": lambda d: write.raw(d / "a.cf32", X),
    "--format sc16": lambda d: write.raw_per_antenna(d, X, kind="sc16"),
    "--samples 150": lambda d: edited(write.raw_per_antenna(d, X), lambda data: data[:1200]),
    "--iq or --real": lambda d: write.wav(d / "a.wav", X[:2].real.T),
    "--variable NAME": lambda d: write.mat(d / "a.mat", tx=X[:2], rx=X),
    "no variable": lambda d: write.mat(d / "a.mat", fs=1),
    "too few": lambda d: write.npy(d / "a.npy", X[:, :8]),
    "has the shape": lambda d: write.npy(d / "a.npy", np.ones((40, 40))),
    "--axes": lambda d: write.npy(d / "a.npy", X.reshape(12, 3, 100)),
    "rx{1}, rx{2}": lambda d: write.mat(d / "a.mat", rx=cell(X[0], X[1])),
    "no WAV header": lambda d: write.raw(d / "a.wav", X),
    "save it as PCM": by_hand(DATA, bits=48),
    "core:global_index": lambda d: write.sigmf(d / "a", X, captures=[{"core:globalIndex": 0}]),
    "one recording": lambda d: edited(write.collection(d, X), lambda b: b.replace(b"x y", b"x z")),
    "no samples": lambda d: write.npy(d / "a.npy", X[:, :0]),
    "not samples": lambda d: write.npy(d / "a.npy", np.array(["text"] * 99)),
    "not a valid npy": lambda d: write.npy(d / "a.npy", np.array([{}] * 99)),
    "some complex": lambda d: write.npy(d / "a.npy", X) + write.npy(d / "b.npy", X.real),
    "more than 32": lambda d: write.raw_per_antenna(d, np.tile(X, (3, 1))),
    "--no-checksum": meta_with(sha512="0" * 128),
    "not None": meta_with(num_channels=None),
    "core:datatype": meta_with(datatype="float"),
    "core:sample_rate": meta_with(sample_rate="2.4M"),
    "is missing": meta_with(dataset="other.bin"),
    "--sample-rate": lambda d: meta_with(sample_rate=1)(d) + write.sigmf(d / "b", X),
    "not JSON": meta_edited(b"}", b""),
    "must be spelt": meta_edited(b"core:num_channels", b"Core:NumChannels"),
    "twice": meta_edited(b'"core:version": "1.0.0"', b'"core:num_channels": 2'),
    "no KrakenSDR header": lambda d: write.raw(d / "a.iqf", X),
    "no data frame": lambda d: holding(d / "a.iqf", write.kraken_frame(X, 0, kind=3)),
    # Headers that claim huge sizes.
    "cut short": lambda d: holding(d / "a.iqf", write.kraken_frame(X, 0, length=2**32 - 1)),
    "core:num_channels": meta_with(num_channels=10**12),
    "more than the dataset": meta_with(trailing_bytes=10**18),
    "corrupt": huge_npy,
    "cannot hold": huge_mat73,
    "loaded whole": huge_mat,
}


@pytest.mark.parametrize("words", REFUSALS)
def test_refusals_name_the_cause_and_take_little_memory(tmp_path, words):
    paths = REFUSALS[words](tmp_path)
    tracemalloc.start()
    with pytest.raises(amlss.RecordingError) as refusal:
        amlss.open_capture(paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert words in str(refusal.value).replace(str(tmp_path), "")
    assert "\n" not in str(refusal.value)
    assert peak < 20e6


def read_or_refuse(paths, **options):
    try:
        with amlss.open_capture(paths, **options) as capture:
            assert capture.read().shape == (capture.num_antennas, capture.length)
            assert capture.length * capture.num_antennas <= 8 * X.size
    except amlss.RecordingError as refusal:
        assert "\n" not in str(refusal)


@pytest.mark.parametrize(
    "form",
    [
        "kraken",
        "npy",
        "npz",
        "wav",
        "rf64",
        "wav of KiwiSDR",
        "meta sink",
        "sc16",
        "sigmf",
        "gz",
        "zip",
        "collection",
    ],
)
def test_damaged_bytes_are_read_or_refused(tmp_path, form):
    make, options, _ = FORMS[form]
    paths = make(tmp_path)
    clean = paths[0].read_bytes()
    places = st.integers(0, 100) | st.integers(0, len(clean) - 1)

    @settings(max_examples=40)
    @given(st.dictionaries(places, st.integers(0, 255), max_size=4), st.none() | places)
    def check(changes, cut):
        damaged = bytearray(clean)
        for place, value in changes.items():
            damaged[place] = value
        paths[0].write_bytes(damaged[:cut])
        read_or_refuse(paths, checksum=False, **options)

    check()


def test_any_value_in_any_sigmf_field_is_read_or_refused(tmp_path):
    paths = with_headers(tmp_path)
    clean = paths[0].read_text()
    values = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)

    @settings(max_examples=150)
    @given(st.data(), values | st.lists(values, max_size=2))
    def check(data, value):
        metadata = json.loads(clean)
        part = data.draw(st.sampled_from([metadata, metadata["global"], *metadata["captures"]]))
        part[data.draw(st.sampled_from(sorted(part)))] = value
        paths[0].write_text(json.dumps(metadata))
        read_or_refuse(paths)

    check()
