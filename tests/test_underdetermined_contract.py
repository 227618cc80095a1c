"""What every streaming method for more sources than antennas promises."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pmt
import pytest
from flowgraphs import run, tag
from gnuradio import amlss
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import QPSK, assign, gaussian, mixed, ula, waveforms
from underdetermined_scenes import THREE, staggered_bands

LENGTH = 24000
OUTPUT_LIMIT = 22


@dataclass(frozen=True)
class Case:
    method: str
    block: Callable
    sources: Callable  # of a generator and a length
    sinr_db: float  # the least mean, where the best beamformer has 3 dB
    latency: int
    options: dict = field(default_factory=dict)

    def separator(self, antennas=2, sources=3):
        return amlss.Separator(antennas, sources, method=self.method, **self.options)

    def separate(self, x, sources=3):
        return amlss.separate(x, sources, method=self.method, **self.options)

    def quality(self, sources, y, start, stop=None):
        """The mean SINR of a stream's outputs, and their ports."""
        y = y[:, self.latency :]
        sinr_db, ports = assign(sources[:, : y.shape[1]][:, start:stop], y[:, start:stop])
        return sinr_db.mean(), list(ports)


def kind(name):
    return lambda rng, length: waveforms(rng, [name] * 3, length)


CASES = {
    case.method: case
    for case in [
        Case(
            "joint",
            lambda: amlss.joint_detector_cc(2, 3, QPSK.tolist()),
            kind("qpsk"),
            15,
            0,
            {"constellation": QPSK},
        ),
        Case("constant_envelope", lambda: amlss.constant_envelope_cc(2, 3), kind("fm"), 14, 528),
        Case("nonsparse", lambda: amlss.nonsparse_cc(2, 3), kind("spiky"), 5.5, 1152),
        Case(
            "spectral",
            lambda: amlss.spectral_cc(2, 3, 128),
            staggered_bands,
            12,
            640,
            {"fft_size": 128},
        ),
    ]
}
pytestmark = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def make_scene(rng, case, length=LENGTH, angles=THREE):
    return mixed(rng, ula(2, angles), case.sources(rng, length), 20)


@cache
def streamed(method):
    """A scene, and a separator's outputs and status for it."""
    scene = make_scene(np.random.default_rng(1), CASES[method])
    separator = CASES[method].separator()
    return scene, separator.process(scene.x), separator.status()


def test_a_stream_is_separated_with_the_stated_latency(case):
    scene, y, status = streamed(case.method)
    assert case.block().latency() == case.latency
    sinr_db, ports = case.quality(scene.sources, y, 16000)
    assert sinr_db > case.sinr_db
    assert status.locked.all() and status.model_fit > 0.25
    found, true = status.mixing[:, ports], scene.mixing
    assert min(abs(np.sum(found.conj() * true, 0)) / np.linalg.norm(found, axis=0)) > 0.99 * 2**0.5
    if case.method != "joint":  # whose errors are too rare to count here
        assert status.sinr_db.mean() == pytest.approx(sinr_db, abs=4)


@pytest.mark.parametrize("max_items", [37, 4096])
def test_the_block_gives_the_same_for_any_buffer_size(case, max_items):
    scene, y, _ = streamed(case.method)
    result = run(case.block(), scene.x, 3, max_items, [tag(5000, "mark", 7)], status=True)
    np.testing.assert_array_equal(result.y, y)
    for row, tags in zip(y, result.tags, strict=True):
        assert tags.count((5000 + case.latency, "mark", 7)) == 1
        starts = [offset for offset, key, _ in tags if key == "source_start"]
        assert starts[0] == np.flatnonzero(row)[0]
    assert result.statuses[-1]["count"] == 3


def test_a_record_is_separated_from_its_first_sample(case):
    scene = streamed(case.method)[0]
    found = case.separate(scene.x[:, :9001])
    for span in np.s_[:, :1000], np.s_[:, 8001:9001]:
        assert assign(scene.sources[span], found.sources[span])[0].mean() > case.sinr_db - 1.5
    assert found.converged and found.demixing is None
    assert found.events == [(0, port, True) for port in range(3)]


@pytest.mark.parametrize("gains", [(1e-30, 1e-30), (1e30, 1e30), (1e3, -0.1j)])
def test_any_scale_and_order_of_antennas(case, gains):
    scene = streamed(case.method)[0]
    found = case.separate(scene.x[::-1, :9000] * np.array(gains)[:, None])
    assert assign(scene.sources[:, :9000], found.sources)[0].mean() > case.sinr_db - 0.5
    assert 0.3 < np.mean(abs(found.sources) ** 2) < 3


def test_instruction_sets_agree(case, on_each_instruction_set):
    scene = streamed(case.method)[0]
    results = on_each_instruction_set(lambda: case.separate(scene.x[:, :3000]).sources)
    best, *others = results.values()
    for other in others:
        assert assign(best, other)[0].min() > 25


def test_bad_samples_and_gaps_leave_no_trace(rng, case):
    scene = streamed(case.method)[0]
    x = scene.x.copy()
    x[0, 100], x[1, 9000], x[0, 12000], x[1, 13000] = np.nan, np.inf, 1e30, -1e4j
    x[:, 14000:14300] = np.nan
    x[:, 15000:15300] = 0
    separator = case.separator()
    y = separator.process(x)
    assert np.isfinite(y).all() and abs(y.view(np.float32)).max() <= OUTPUT_LIMIT
    assert case.quality(scene.sources, y, 17000)[0] > case.sinr_db - 0.5
    assert separator.status().locked.all()


@pytest.mark.parametrize("step", [1e-6, 1e6])
def test_sources_keep_their_ports_through_a_gain_step(rng, case, step):
    scene = make_scene(rng, case, 70000 if case.method == "nonsparse" else 40000)
    x = scene.x * np.where(np.arange(scene.x.shape[1]) < 14000, 1, step)
    y = case.separator().process(x)
    sinr_db, ports = case.quality(scene.sources, y, -4000)
    assert sinr_db > case.sinr_db - 0.5
    assert ports == case.quality(scene.sources, y, 10000, 12000)[1]


def test_a_retune_restarts_acquisition(rng, case):
    before, after = streamed(case.method)[0], make_scene(rng, case, angles=(-15, 25, 80))
    tags = [tag(0, "rx_freq", 1e8), tag(LENGTH, "rx_freq", 2e8)]
    y = run(case.block(), np.hstack([before.x, after.x]), 3, tags=tags).y
    assert case.quality(after.sources, y[:, LENGTH:], 18000)[0] > case.sinr_db - 2


def test_freeze_and_reset(rng, case):
    scene = streamed(case.method)[0]
    separator = case.separator()
    separator.process(scene.x[:, :16000])
    separator.set_frozen(True)
    mixing = separator.mixing()
    y = separator.process(scene.x[:, 16000:])
    assert case.quality(scene.sources[:, 16000:], y, 0)[0] > case.sinr_db - 0.5
    separator.process(make_scene(rng, case, 6000, (-70, -15, 20)).x)
    active = separator.status().active
    np.testing.assert_array_equal(separator.mixing()[:, active], mixing[:, active])

    separator.reset()
    assert not separator.status().active.any() and separator.status().model_fit == 0
    assert not separator.process(scene.x[:, :6000])[:, case.latency :].any()
    separator.set_frozen(False)
    y = separator.process(scene.x[:, 6000:])
    assert case.quality(scene.sources[:, 6000:], y, 12000)[0] > case.sinr_db - 0.5


def test_a_block_frozen_by_command_stays_silent(case):
    x = streamed(case.method)[0].x[:, :6000]
    assert not run(case.block(), x, 3, commands=[pmt.intern("freeze")]).y.any()


def test_noise_and_silence_are_no_source(rng, case):
    noise = gaussian(rng, 3, 5000)
    for x in noise[:2], noise * [[1], [0], [1]], 0 * noise:
        found = case.separate(x)
        assert not found.sources.any() and not found.converged and found.model_fit < 0.05


def test_sources_end_in_silence(case):
    separator = case.separator()
    separator.process(streamed(case.method)[0].x[:, :12000])
    separator.process(np.zeros((2, 14000), complex))
    assert sorted(event[1:] for event in separator.events) == [(port, False) for port in range(3)]


def test_the_wrong_signals_show_as_a_poor_fit(rng, case):
    wrong = {"joint": "fm", "constant_envelope": "shaped", "nonsparse": "gaussian"}
    sources = waveforms(rng, [wrong.get(case.method, "shaped")] * 3, 9000)
    found = case.separate(mixed(rng, ula(2, (-20, 5, 40)), sources, 20).x)
    assert not found.converged
    assert found.model_fit < 0.4 * streamed(case.method)[2].model_fit


def test_a_dead_antenna_is_reported_and_harmless(case):
    scene = streamed(case.method)[0]
    found = case.separate(np.vstack([scene.x[:, :9000], np.zeros(9000)]))
    assert found.bad_antennas == [2]
    assert assign(scene.sources[:, :9000], found.sources)[0].mean() > case.sinr_db - 1


@pytest.mark.parametrize("dead", [0, np.nan])
def test_a_dead_antenna_is_taken_up_when_it_returns(rng, case, dead):
    """It returns after the first searches, when the next idle one is far off."""
    back = {"joint": 30000, "nonsparse": 200000}.get(case.method, 150000)
    x = mixed(rng, ula(3, THREE), case.sources(rng, back + 50000), 20).x
    x[1, :back] = dead
    separator = case.separator(3)
    assert separator.process(x[:, :back])[:, -1000:].all()
    assert separator.status().bad_antennas == [1]
    separator.process(x[:, back:])
    status = separator.status()
    assert status.bad_antennas == [] and status.mixing[1].all() and status.locked.any()


@pytest.mark.parametrize("dead", [0, np.nan])
def test_separation_outlives_an_antenna(rng, case, dead):
    death = {"joint": 30000, "nonsparse": 200000}.get(case.method, 150000)
    scene = mixed(rng, ula(3, THREE), case.sources(rng, death + 80000), 20)
    scene.x[2, death:] = dead
    separator = case.separator(3)
    y = separator.process(scene.x)
    assert case.quality(scene.sources, y, -8000)[0] > case.sinr_db - 1
    assert separator.status().bad_antennas == [2]


@settings(max_examples=12)
@given(
    antennas=st.integers(2, 4),
    sources=st.integers(1, 3),
    length=st.integers(4, 5000),
    share=st.sampled_from([0.01, 1]),
    seed=st.integers(0, 1000),
)
def test_any_bits_give_finite_outputs(case, antennas, sources, length, share, seed):
    rng = np.random.default_rng(seed)
    bits = rng.integers(2**32, size=(antennas, 2 * length), dtype=np.uint32).view(np.complex64)
    steady = np.ones((antennas, length), np.complex64) * rng.choice(QPSK, length).astype("c8")
    x = np.where(rng.random(bits.shape) < share, bits, steady)
    separator = case.separator(antennas, sources)
    found = case.separate(x, sources)
    for y, status in (separator.process(x), separator.status()), (found.sources, found):
        assert y.shape == (sources, length) and (abs(y.view(np.float32)) <= OUTPUT_LIMIT).all()
        assert np.isfinite(status.sinr_db).all() and np.isfinite(status.mixing).all()
        assert 0 <= status.model_fit <= 1
