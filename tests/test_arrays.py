"""amlss.separate and amlss.Separator, and properties that hold for any input."""

import copy
import pickle

import numpy as np
import pytest
from flowgraphs import stream
from gnuradio import amlss
from gnuradio.amlss.arrays import Event
from hypothesis import given
from hypothesis import strategies as st
from scenes import assign, gaussian, random_scene, scene

SEEDS = st.integers(0, 2**32)


@pytest.mark.parametrize("length", [200, 3000, 50000])
def test_a_record_is_separated_from_its_first_sample(rng, length):
    truth = scene(rng, 5, (-30, 0, 22), snr_db=20, length=length)
    result = amlss.separate(truth.x)
    assert result.sources.shape == (3, length) and result.converged
    assert truth.loss_db(result.sources, 0, 200) < 0.4
    assert result.events == [(0, port, True) for port in range(3)]
    assert result.mixing.shape == (5, 3) and result.demixing.shape == (3, 5)
    assert result.sinr_db == pytest.approx(26.5, abs=1.5)


def test_a_result_describes_each_row(rng):
    x = scene(rng, length=3000).x
    counted, padded = amlss.separate(x), amlss.separate(x, 3)
    assert counted.state == ["locked"] * 2 and padded.state == ["locked", "locked", "idle"]
    assert counted.bands.shape == (2, 2) and padded.bands.shape == (3, 2)
    assert counted.band_sinr_db == pytest.approx(counted.sinr_db, abs=1)
    assert list(padded.source_ids) == [*(event.source for event in padded.events), -1]


def test_an_event_is_a_triple_that_keeps_its_transmitter():
    event = Event(5, 1, True, 7)
    assert event == (5, 1, True) and len(event) == 3 and Event(5, 1, True).source == 1
    for other in pickle.loads(pickle.dumps(event)), copy.deepcopy(event), event._replace(port=1):
        assert other == event and other.source == 7
    assert repr(event._replace(port=0)) == "Event(position=5, port=0, appeared=True, source=7)"


def test_a_source_that_ends_early_is_still_reported(rng):
    gains = np.ones((30000, 1, 2))
    gains[10000:, 0, 1] = 0
    truth = scene(rng, length=30000, gains=gains)
    result = amlss.separate(truth.x)
    assert len(result.sources) == 2 and result.converged and min(result.sinr_db) > 18
    assert truth.loss_db(result.sources, 0, 10000) < 0.3
    assert 10000 <= result.events[-1].position < 10500


@pytest.mark.parametrize("length", [2000, 4096, 20000])
def test_a_retune_inside_a_record_is_followed(rng, length):
    gains = np.ones((length, 4, 1), complex)
    gains[length // 2 :] = np.exp(2j * np.pi * rng.random((4, 1)))
    truth = scene(rng, length=length, gains=gains)
    y = amlss.separate(truth.x).sources
    assert len(y) == 2
    assert truth.loss_db(y, 0, length // 2 - 96) < 0.5
    assert truth.loss_db(y, length // 2 + 64) < 0.5


@pytest.mark.parametrize("x", [np.zeros((3, 500), complex), np.full((3, 500), np.nan), None])
def test_no_source_is_an_answer(rng, x):
    result = amlss.separate(gaussian(rng, 3, 5000) if x is None else x)
    assert len(result.sources) == 0 and result.mixing.shape == (3, 0) and not result.converged


@pytest.mark.parametrize("sensors", [3, 5])
@pytest.mark.parametrize("length", [4000, 30000])
def test_real_in_gives_real_out(rng, sensors, length):
    sources = np.array([rng.choice([-1, 1], length), rng.laplace(size=length), rng.random(length)])
    sources = (sources - sources.mean(1, keepdims=True)) / sources.std(1, keepdims=True)
    mixing = np.linalg.qr(rng.normal(size=(sensors, 3)))[0] @ (np.eye(3) + 0.3)
    x = mixing @ sources + 0.03 * rng.normal(size=(sensors, length))
    result = amlss.separate(x)
    streamed = amlss.Separator(sensors, 3).process(x)
    assert result.sources.dtype == result.mixing.dtype == streamed.dtype == np.float32
    assert len(result.sources) == 3
    assert min(assign(sources, result.sources)[0]) > 23
    assert min(assign(sources[:, 2500:], streamed[:, 2500:])[0]) > 20


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(complex),
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.astype(">c8"),
        np.ndarray.tolist,
    ],
)
def test_any_layout_gives_the_same_result(rng, convert):
    x = scene(rng, length=500).x
    assert np.array_equal(amlss.separate(convert(x)).sources, amlss.separate(x).sources)


def test_the_block_and_the_array_run_the_same_code(rng):
    x = scene(rng, length=6000).x
    assert np.array_equal(stream(amlss.separator_cc(4, 2), x, 2), amlss.Separator(4, 2).process(x))


def test_every_instruction_set_agrees(rng, on_each_instruction_set):
    x = scene(rng, 7, (-40, -20, 0, 20, 45), ["qpsk", "bpsk", "fm", "psk8", "fsk"], length=3001).x
    x[2, 1500] = np.nan
    results = on_each_instruction_set(lambda: amlss.Separator(7, 5).process(x))
    first, *others = results.values()
    for other in others:
        assert abs(other - first)[:, 256:].mean() < 5e-3


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: amlss.separator_cc(0, 1), "num_antennas must be from 1 to 32"),
        (lambda: amlss.separator_cc(33, 1), "num_antennas must be from 1 to 32"),
        (lambda: amlss.separator_cc(4, 0), "num_sources"),
        (lambda: amlss.separator_cc(2, 3), "constant_envelope"),
        (lambda: amlss.separator_cc(4, 2, num_taps=65), "num_taps must be from 1 to 64"),
        (lambda: amlss.separator_cc(4, 2, lookahead=-1), "lookahead"),
        (lambda: amlss.separator_cc(4, 2).set_status_interval(0), "status_interval"),
        (lambda: amlss.separator_cc(4, 2).set_demixing([[1, 2]] * 2), "4 entries"),
        (lambda: amlss.separate(np.ones(100)), "shape"),
        (lambda: amlss.separate(np.ones((1000, 4))), "x.T"),
        (lambda: amlss.separate(np.ones((20, 4))), "x.T"),
        (lambda: amlss.separate([["a"]]), "numbers"),
        (lambda: amlss.separate(np.ones((2, 99)), 3), "spectral"),
        (lambda: amlss.separate(np.ones((2, 99)), 2, "jade"), "unknown method"),
        (lambda: amlss.separate(np.ones((2, 99)), rate=1), "no option 'rate'"),
        (lambda: amlss.Separator(4, 2).process(np.ones((3, 9), complex)), "4 antennas"),
    ],
)
def test_a_bad_setting_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def eventful(rng, antennas, length):
    """Scenes, noise, zeros and random bits, spliced at random scales."""
    pieces = []
    while sum(piece.shape[1] for piece in pieces) < length:
        size, kind = rng.integers(1, 2500), rng.integers(6)
        if kind == 0:
            piece = rng.integers(0, 2**32, (antennas, 2 * size), np.uint32).view(np.complex64)
        elif kind == 1:
            piece = np.full((antennas, size), rng.choice([0, 1, np.inf, 1e-44]), np.complex64)
        else:
            angles = rng.uniform(-80, 80, rng.integers(1, 5))
            kinds = rng.choice(["qpsk", "ook", "tone", "gaussian", "spiky"], len(angles))
            piece = scene(rng, antennas, angles, list(kinds), rng.uniform(-5, 150), size + 50).x
            piece *= np.float32(10 ** rng.choice([0, 0, rng.uniform(-36, 33)]))
        pieces.append(piece)
    return np.hstack(pieces)


@given(
    SEEDS,
    st.integers(1, 7),
    st.sampled_from([1, 1, 3]),
    st.sampled_from([0, 5, 600]),
    st.booleans(),
)
def test_any_bits_give_bounded_outputs_however_they_are_cut(seed, antennas, taps, lookahead, real):
    rng = np.random.default_rng(seed)
    x, ports = eventful(rng, antennas, 8000), rng.integers(1, antennas + 1)
    x = x.real if real else x
    whole, cut = (amlss.Separator(antennas, ports, taps, lookahead=lookahead) for _ in range(2))
    y = whole.process(x)
    pieces = np.split(x, np.sort(rng.integers(x.shape[1], size=200)), axis=1)
    assert abs(y).max() < 32
    assert np.array_equal(y, np.hstack([cut.process(piece) for piece in pieces]))
    status = whole.status()
    assert all(
        np.isfinite(value).all()
        for value in (status.sinr_db, status.mixing, status.demixing, status.model_fit)
    )
    assert abs(amlss.separate(x, ports, num_taps=taps).sources).max() < 32


@pytest.mark.parametrize("antennas", [1, 2, 3, 4, 7])
def test_it_recovers_from_any_bits(rng, antennas):
    """With no spare antenna it takes longer in about one run of 50."""
    losses = []
    for _ in range(10):
        separator = amlss.Separator(antennas, min(antennas, 2))
        separator.process(eventful(rng, antennas, 8000))
        truth = scene(rng, antennas, (-15, 25)[:antennas], length=30000)
        losses.append(truth.loss_db(separator.process(truth.x), 26000))
    assert np.sum(np.greater(losses, 0.5)) <= (2 if antennas <= 2 else 1)


def test_reordering_and_rescaling_the_antennas_leaves_the_quality():
    changes = []
    for rng in map(np.random.default_rng, range(16)):
        truth = random_scene(rng)
        gains = 10 ** rng.uniform(-1, 1, (len(truth.x), 1)) * 10 ** rng.uniform(-9, 9)
        plain, changed = (
            truth.loss_db(amlss.separate(x, len(x)).sources, 16384)
            for x in (truth.x, rng.permutation(gains * truth.x))
        )
        changes.append(abs(changed - plain))
    assert np.median(changes) < 0.1 and np.percentile(changes, 80) < 0.5


def test_refused_weights_leave_no_trace(rng):
    separator = amlss.Separator(2, 2)
    with pytest.raises(ValueError, match="rows"):
        separator.set_demixing([[1, 2]])
    assert separator.process(rng.laplace(size=(2, 500))).shape == (2, 500)


def test_unknown_option_is_refused_even_without_a_source():
    with pytest.raises(ValueError, match="no option 'rate'"):
        amlss.separate(np.zeros((2, 500)), method="easi", rate=0.1)
