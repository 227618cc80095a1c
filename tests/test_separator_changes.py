"""separator_cc while sources move, come and go, and receivers misbehave."""

import numpy as np
import pytest
from air_scenes import received
from flowgraphs import run, stream, tag
from gnuradio import amlss
from scenes import assign, delay, gaussian, mixed, scene, ula, waveforms

LENGTH, UPSET = 24576, 12345
KINDS = ["qpsk", "shaped", "qam16"]


def ports_in(truth, y, start, stop):
    return list(assign(truth.sources[:, start:stop], y[:, start:stop])[1])


def phases_in(truth, y, start, stop):
    ports = ports_in(truth, y, start, stop)
    return np.sum(y[ports, start:stop] * truth.sources[:, start:stop].conj(), axis=1)


def switched(*spans, length=LENGTH):
    """Gains for which each source is on during its (start, stop) spans."""
    gains = np.zeros((length, 1, len(spans)))
    for source, ons in enumerate(spans):
        for start, stop in ons:
            gains[start:stop, 0, source] = 1
    return gains


ALWAYS = [(0, None)]


@pytest.mark.parametrize("kind", KINDS)
def test_follows_motion_without_phase_jumps(rng, kind):
    angles = np.linspace((-15, 25), (-35, 25), LENGTH)
    truth = scene(rng, 4, angles, kind, length=LENGTH)
    result = run(amlss.separator_cc(4, 3), truth.x, 3)
    assert truth.loss_db(result.y, 4096) < 1
    gains = np.array([phases_in(truth, result.y, t, t + 256) for t in range(2048, LENGTH, 256)])
    assert np.degrees(abs(np.angle(gains[1:] / gains[:-1]))).max() < 5
    assert all(offset < 512 for tags in result.tags for offset, _, _ in tags)


@pytest.mark.parametrize("kind", ["qpsk", "shaped"])
def test_notices_slow_motion_after_a_long_calm(rng, kind):
    sources, separator = waveforms(rng, [kind, kind], 32768), amlss.Separator(4, 2)
    channel = amlss.Channel(4, [0, 20], 15)
    for _ in range(100):
        separator.process(channel.process(sources))
    losses = []
    for degrees in range(6):
        angles = np.linspace((-degrees, 20), (-degrees - 1, 20), 32768)
        truth = mixed(rng, ula(4, angles), sources, 15)
        losses.append(truth.loss_db(separator.process(truth.x)))
    assert max(losses) < (1.5 if kind == "qpsk" else 3.5) and losses[-1] < 0.4


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tagged", [False, True])
def test_a_retune_keeps_the_ports(rng, kind, tagged):
    gains = np.ones((LENGTH, 4, 1), complex)
    gains[UPSET:] = np.exp(2j * np.pi * rng.random((4, 1)))
    truth = scene(rng, kinds=kind, length=LENGTH, gains=gains)
    tags = [tag(0, "rx_freq", 1e9), tag(UPSET, "rx_freq", 2e9)] if tagged else []
    y = run(amlss.separator_cc(4, 4), truth.x, 4, tags=tags).y
    assert truth.loss_db(y, UPSET + 512, UPSET + 1536) < 1
    assert ports_in(truth, y, 4096, UPSET) == ports_in(truth, y, UPSET + 2048, None)


def test_an_untagged_retune_is_noticed_with_no_spare_antenna(rng):
    losses = []
    for _ in range(7):
        gains = np.ones((LENGTH, 2, 1), complex)
        gains[UPSET:, 1] = np.exp(1j * rng.uniform(0.7, 5.5))
        truth = scene(rng, 2, (-10, 30), "shaped", 20, LENGTH, gains)
        y = stream(amlss.separator_cc(2, 2), truth.x, 2)
        losses.append(truth.loss_db(y, UPSET + 1024, UPSET + 2048))
    assert np.median(losses) < 1


def test_a_tagged_retune_to_other_sources_reuses_the_ports(rng):
    before, after = scene(rng, length=6000), scene(rng, angles=(-40, 45), length=6000)
    tags = [tag(0, "rx_freq", 1e9), tag(6000, "rx_freq", 2e9)]
    y = run(amlss.separator_cc(4, 4), np.hstack([before.x, after.x]), 4, tags=tags).y
    assert after.loss_db(y[:2, 6000:], 256) < 0.3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("antennas", [2, 5])
def test_a_source_returns_to_its_port_and_phase(rng, kind, antennas):
    gains = switched(ALWAYS, [(0, 6000), (UPSET, None)])
    truth = scene(rng, antennas, (-10, 28), kind, 18, LENGTH, gains)
    result = run(amlss.separator_cc(antennas, antennas), truth.x, antennas)
    y, (steady, bursty) = result.y, ports_in(truth, result.y, 2048, 6000)
    assert ports_in(truth, y, UPSET + 256, None) == [steady, bursty]
    assert not y[bursty, 9000:UPSET].any()
    assert truth.loss_db(y, UPSET + 128, UPSET + 1152) < 1
    turn = phases_in(truth, y, UPSET + 256, None) / phases_in(truth, y, 2048, 6000)
    assert np.degrees(abs(np.angle(turn))).max() < 5
    (left, end, _), _, (back, start, _) = result.tags[bursty][-3:]
    assert (end, start) == ("source_end", "source_start")
    assert 6000 < left < 9000 and UPSET <= back < UPSET + 160


@pytest.mark.parametrize("kind", ["qpsk", "fsk", "gaussian"])
def test_a_known_senders_packet_comes_out_from_its_first_sample(rng, kind):
    """Without look-ahead, also when its port was closed."""
    whole = 0
    for start in rng.integers(UPSET, UPSET + 4096, 10):
        gains = switched(ALWAYS, [(2000, 3000), (start, start + 300)])
        truth = scene(rng, 4, (-10, 28), ["qpsk", kind], 20, LENGTH, gains)
        result = run(amlss.separator_cc(4, 3), truth.x, 3)
        first = np.s_[:, start : start + 16]
        sinr, (port,) = assign(truth.sources[1:][first], result.y[first])
        whole += sinr[0] > 17 and not result.y[port, start - 2000 : start].any()
    assert whole >= 8


def test_the_source_that_stays_gets_the_whole_array(rng):
    gains = switched(ALWAYS, [(0, 6000)])
    truth = scene(rng, 4, (0, 6), length=LENGTH, gains=gains)
    y = stream(amlss.separator_cc(4, 2), truth.x, 2)
    assert assign(truth.sources[:1, 9000:], y[:, 9000:])[0][0] > 20.5


def test_transmitters_that_take_turns_keep_their_own_ports(rng):
    slots = [[(t, t + 2700) for t in range(first, LENGTH, 9000)] for first in (0, 3000, 6000)]
    truth = scene(rng, 4, (-30, 0, 35), length=LENGTH, gains=switched(*slots))
    y = stream(amlss.separator_cc(4, 3), truth.x, 3)
    for source, spans in enumerate(slots):
        for start, stop in spans:
            span = np.s_[:, start + 256 : stop]
            sinr, port = assign(truth.sources[span][[source]], y[span])
            assert port[0] == source and sinr[0] > 19


@pytest.mark.parametrize("length", [150, 1000])
@pytest.mark.parametrize("kind", ["qpsk", "fsk"])
def test_lookahead_separates_a_packet_from_its_first_sample(rng, kind, length):
    gains = switched(ALWAYS, [(UPSET, UPSET + length)])
    truth = scene(rng, 4, (0, 25), ["qpsk", kind], length=LENGTH, gains=gains)
    block = amlss.separator_cc(4, 2, lookahead=512)
    result = run(block, truth.x, 2)
    assert block.latency() == 512 and not result.y[:, :512].any()
    y = result.y[:, 512:]
    assert truth.loss_db(y, UPSET, UPSET + length) < 1
    assert truth.loss_db(y, UPSET, UPSET + 32) < 2
    offset, key, _ = result.tags[1][1]
    assert key == "source_start" and UPSET - 96 <= offset - 512 <= UPSET


def quantise(rng, x):
    parts = x.view(np.float32)
    parts[:] = np.clip(np.round(50 * parts / parts.std()), -127, 127)


def add_impulses(rng, x):
    hit = rng.random(x.shape[1]) < 0.01
    hit[UPSET + 1024 : UPSET + 3072] = False
    x += hit * 40 * gaussian(rng, *x.shape)


def setting(where, value):
    return lambda rng, x: x.__setitem__(where, value)


def scaling(where, factor):
    return lambda rng, x: x.__setitem__(where, x[where] * factor)


FLAWS = {
    "NaN": setting(np.s_[0, UPSET : UPSET + 300], np.nan),
    "Inf": setting(np.s_[:, UPSET], np.inf),
    "largest float": setting(np.s_[1, UPSET], 3e38),
    "short gap": setting(np.s_[:, UPSET - 500 : UPSET], 0),
    "long gap": setting(np.s_[:, UPSET - 6000 : UPSET], 0),
    "late start": setting(np.s_[:, :UPSET], 0),
    "step up": scaling(np.s_[:, UPSET:], 3000),
    "step down": scaling(np.s_[:, UPSET:], 1 / 3000),
    "step on one antenna": scaling(np.s_[1, UPSET:], 4),
    "tiny": scaling(np.s_[:, :], 1e-25),
    "huge": scaling(np.s_[:, :], 1e25),
    "unequal gains": lambda rng, x: np.multiply(x, 10 ** rng.uniform(-1, 1, (len(x), 1)), out=x),
    "DC": lambda rng, x: np.add(x, 5 * gaussian(rng, len(x), 1), out=x),
    "8 bits": quantise,
    "impulses": add_impulses,
}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("antennas, kind", [(4, "shaped"), (2, "qpsk")])
def test_recovers_from_a_flawed_receiver(rng, flaw, antennas, kind):
    truth = scene(rng, antennas, (-10, 28), kind, length=LENGTH)
    FLAWS[flaw](rng, truth.x)
    block = amlss.separator_cc(antennas, antennas)
    y = stream(block, truth.x, antennas)
    assert abs(y).max() < 32
    # Unequal noise is a small effect, which takes longer to measure.
    start = UPSET + (4608 if flaw == "step on one antenna" else 1024)
    assert truth.loss_db(y, start, start + 2048) < 1
    assert block.status().active.sum() == 2
    assert np.median(abs(y[:, -4096:]), axis=1).max() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("start", [0, UPSET])
@pytest.mark.parametrize("fault", ["zeros", "NaN", "duplicate", "noise only"])
def test_reports_and_survives_a_bad_antenna(rng, fault, start):
    truth = scene(rng, 5, gains=np.array([[1], [1], [1], [0], [1]]), length=LENGTH)
    truth.x[3, :start] += (ula(5, (0, 20))[3] * truth.mixing[0] @ truth.sources)[:start]
    truth.x[3, start:] = {
        "zeros": 0,
        "NaN": np.nan,
        "duplicate": 2j * truth.x[1, start:],
        "noise only": 1e-3 * truth.x[3, start:],
    }[fault]
    block = amlss.separator_cc(5, 4)
    y = stream(block, truth.x, 4)
    assert truth.loss_db(y, UPSET + 2048) < 0.3
    assert block.status().bad_antennas == [3]
    assert block.status().active.sum() == 2


def test_a_channel_that_slips_and_is_mended_leaves_no_extra_port(rng):
    truth = scene(rng, kinds="shaped", length=32768)
    truth.x[3, 8000:14000] = truth.x[3, 7800:13800].copy()
    y = stream(amlss.separator_cc(4, 4), truth.x, 4)
    assert np.count_nonzero(y[:, 22000:].any(axis=1)) == 2
    assert truth.loss_db(y, 22000) < 0.3


def filtered_sinr_db(source, output):
    """With any filter of the source counted as wanted."""
    span = np.s_[-6000:-100]
    shifts = np.array([np.roll(source, lag)[span] for lag in range(-10, 30)]).T
    wanted = shifts @ np.linalg.lstsq(shifts, output[span], rcond=None)[0]
    return 10 * np.log10(np.var(wanted) / np.var(output[span] - wanted))


@pytest.mark.parametrize("kind", ["shaped", "qpsk"])
def test_taps_give_one_output_for_each_transmitter_in_multipath(rng, kind):
    sources = waveforms(rng, [kind, kind], LENGTH)
    paths = [(0, -25, 0, 1), (0, 50, 3, 0.5), (0, 12, 1, 0.4), (1, 20, 0, 1), (1, -50, 2, 0.6)]
    x = sum(gain * ula(4, [angle]) * delay(sources[k], lag) for k, angle, lag, gain in paths)
    y = stream(amlss.separator_cc(4, 4, num_taps=9), x + 0.1 * gaussian(rng, 4, LENGTH), 4)
    heard = y[y[:, -6000:].any(axis=1)]
    assert len(heard) == 2
    assert all(max(filtered_sinr_db(s, out) for out in heard) > 20 for s in sources)


def test_taps_keep_a_record_in_step(rng):
    truth = scene(rng, 3, (-20, 25), length=8000)
    assert truth.loss_db(amlss.separate(truth.x, 2, num_taps=4).sources) < 0.5


def test_an_echo_gets_no_port(rng):
    s = waveforms(rng, ["psk8"], 8192)[0]
    x = ula(4, (0, 35)) @ np.array([s, 0.4 * np.roll(s, 7)]) + 0.05 * gaussian(rng, 4, 8192)
    assert len(amlss.separate(x).sources) == 1


@pytest.mark.parametrize("antennas", [4, 6])
@pytest.mark.parametrize("kind", ["qpsk", "shaped", "fm"])
def test_iq_imbalance_neither_splits_a_source_nor_adds_one(rng, antennas, kind):
    failures = 0
    for _ in range(10):
        truth = scene(rng, antennas, (0, 25), kind, snr_db=40)
        y = amlss.separate(truth.x + 0.03 * gaussian(rng, antennas, 1) * truth.x.conj()).sources
        failures += len(y) != 2 or min(assign(truth.sources, y)[0]) < 27
    assert failures <= 1


def test_a_successor_from_any_direction_gets_its_own_number(rng):
    """It starts with no gap, and at the same power."""
    missed = 0
    for _ in range(100):
        sources = waveforms(rng, ["shaped"] * 2, LENGTH)
        sources[0, UPSET:] = sources[1, :UPSET] = 0
        separator = amlss.Separator(3, 3)
        separator.process(received(rng, 3, sources).x[:, : UPSET + 1024])
        missed += not any(e.appeared and e.position >= UPSET for e in separator.events)
    assert missed <= 3
