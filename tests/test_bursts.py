"""`separate_bursts` against known packets."""

import numpy as np
import pytest
from air_signals import lowpass, rayleigh
from gnuradio import amlss
from packet_scenes import FLAWS, KINDS, Sent, Traffic, traffic
from scenes import gaussian, held, normalised, rotation


def shares_delivered(scene, bursts=None):
    """Of the clean packets, and of the collided ones that a beamformer can recover."""
    fates = scene.fates(amlss.separate_bursts(scene.x) if bursts is None else bursts)
    clean = [fate.delivered for fate in fates if not fate.collided]
    collided = [fate.delivered for fate in fates if fate.collided and fate.oracle_db > 10]
    return np.mean(clean), np.mean(collided or [True])


def same(some, others):
    return len(some) == len(others) and all(
        np.array_equal(*fields)
        for pair in zip(some, others, strict=True)
        for fields in zip(*pair, strict=True)
    )


def direction(rng, antennas=4):
    return np.exp(2j * np.pi * rng.random(antennas))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("antennas", "length"), [(2, 240), (4, 64), (4, 240), (8, 600)])
def test_packets_come_out_whole_and_alone(rng, kind, antennas, length):
    scene = traffic(rng, kind, antennas, length, count=300 if antennas < 8 else 120)
    bursts = amlss.separate_bursts(scene.x)
    clean, collided = shares_delivered(scene, bursts)
    assert clean > 0.98
    assert collided > (0.78 if antennas == 2 or length == 64 else 0.85)
    assert len(bursts) < 1.1 * len(scene.packets)
    assert [b.start for b in bursts] == sorted(b.start for b in bursts)
    assert len(scene.false_locks(bursts)) < (0.15 if antennas == 2 else 0.08) * len(bursts)


@pytest.mark.parametrize("kind", ["pulsed", "GMSK", "shaped QPSK"])
def test_packets_that_start_together_are_parted(rng, kind):
    clean, collided = shares_delivered(traffic(rng, kind, count=300, slots=True))
    assert clean > 0.99 and collided > 0.85


def test_gaussian_twins_are_called_mixtures(rng):
    columns = 20 * np.array([[1, 1, 1, 1], [1, 1j, -1, 1]])
    twins = [Sent(3000, gaussian(rng, 500), column) for column in columns]
    bursts = amlss.separate_bursts(Traffic.of(rng, twins, 9000).x)
    assert {(b.state, b.sender) for b in bursts} == {("mixture", -1)}


@pytest.mark.parametrize("kind", ["pulsed", "GMSK", "QPSK"])
def test_what_a_burst_says_of_its_packet(rng, kind):
    scene = traffic(rng, kind, load=0.1, senders=10)
    fates = scene.fates(amlss.separate_bursts(scene.x))
    clean = [(p, f) for p, f in zip(scene.packets, fates, strict=True) if not f.collided]
    right, numbers = [], set()
    for packet, (burst, level, *_) in clean:
        likeness = abs(np.vdot(burst.mixing, packet.column)) / np.vdot(packet.column, packet.column)
        right.append(
            abs(likeness - 1) < 0.1
            and abs(burst.sinr_db - level) < 2
            and abs(burst.frequency_offset - packet.offset) < (0.02 if kind == "GMSK" else 0.0005)
            and len(burst.samples) < len(packet.samples) + 32
            and (burst.state, burst.collided, burst.truncated) == ("locked", False, False)
        )
        numbers.add((packet.sender, burst.sender))
    assert np.mean(right) > 0.93
    assert len(numbers) <= 12 and len({number for _, number in numbers}) >= 9


INTERFERERS = {
    "noise": gaussian,
    "tone": lambda rng, n: rotation(0.01, n),
    "narrow noise": lambda rng, n: normalised(lowpass(gaussian(rng, n), 0.02)),
    "late": lambda rng, n: gaussian(rng, n) * (np.arange(n) > n // 4),
}


@pytest.mark.parametrize("kind", INTERFERERS)
def test_beside_an_interferer(rng, kind):
    scene = traffic(rng, "GMSK", count=300)
    scene.add_interferer(30 * direction(rng), INTERFERERS[kind](rng, scene.x.shape[1]))
    bursts = amlss.separate_bursts(scene.x)
    clean, collided = shares_delivered(scene, bursts)
    assert clean > 0.96 and collided > 0.85 and len(bursts) < 1.2 * len(scene.packets)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_radio_loses_few_packets(rng, flaw):
    scene = traffic(rng, "GMSK", count=250)
    scene.x = FLAWS[flaw](scene.x)
    clean, collided = shares_delivered(scene)
    assert clean > 0.9 and collided > 0.7


@pytest.mark.parametrize("kind", ["pulsed", "GMSK", "OFDM"])
def test_a_fading_packet_stays_whole(rng, kind):
    starts = np.arange(1000, 200_000, 4000)
    x = gaussian(rng, 4, 204_000)
    for start in starts:
        gains = 20 * direction(rng) * (1 + 0.3 * rayleigh(rng, 3e-4, 1500, 4))
        x[:, start : start + 1500] += gains.T * normalised(KINDS[kind](rng, 1500))
    bursts = amlss.separate_bursts(x)
    assert sum(len(b.samples) >= 1500 for b in bursts) >= 0.9 * len(starts)


def test_a_packet_right_after_another_from_its_direction_is_its_own_burst(rng):
    column, packets = direction(rng, 2), []
    for start in range(1000, 40_000, 2000):
        packets.append(Sent(start, KINDS["GMSK"](rng, 300), 30 * column))
        packets.append(Sent(start + 306, KINDS["GMSK"](rng, 300), 12 * column))
    bursts = amlss.separate_bursts(Traffic.of(rng, packets, 42_000).x)
    assert sum(300 <= len(b.samples) < 340 for b in bursts) >= 0.9 * len(packets)


NOISES = {
    "white": lambda x: x,
    "filtered": lambda x: lowpass(x, 0.05),
    "rounded": np.round,
    "with a slow tone": lambda x: x + 100 * rotation(3e-4, x.shape[1]),
    "zeros": lambda x: 0 * x,
}


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("antennas", [2, 5])
def test_noise_gives_no_bursts(rng, kind, antennas):
    assert len(amlss.separate_bursts(NOISES[kind](gaussian(rng, antennas, 300_000)))) <= 1


def test_a_simulation_without_noise(rng):
    scene = traffic(rng, "QPSK", count=100)
    scene.x[:] = 0
    for packet in scene.packets:
        scene.x[:, packet.start : packet.stop] += np.outer(packet.column, packet.samples)
    clean, collided = shares_delivered(scene)
    assert clean > 0.97 and collided > 0.8


def test_max_gap_holds_slow_keying_together(rng):
    keying = np.r_[np.ones(100), held(rng, [0, 1], 3000, 100), np.ones(100)]
    x = Traffic.of(rng, [Sent(5000, keying * rotation(0.01, 3200), 10 * direction(rng))], 20_000).x
    (burst,) = amlss.separate_bursts(x, max_gap=1500)
    assert burst.start <= 5000 and 3200 <= len(burst.samples) < 3400


def test_what_is_cut_says_so(rng):
    spans = [(0, 300), (5000, 3000), (19_700, 300)]
    packets = [Sent(at, KINDS["QPSK"](rng, length), 10 * direction(rng)) for at, length in spans]
    x = Traffic.of(rng, packets, 20_000).x
    assert [b.truncated for b in amlss.separate_bursts(x)] == [True, False, True]
    assert amlss.separate_bursts(x, max_length=2000)[1].truncated


def test_bursts_do_not_depend_on_how_the_stream_is_cut(rng):
    x = traffic(rng, "pulsed", count=150).x
    separator, bursts = amlss.BurstSeparator(4, max_length=4096), []
    for piece in np.split(x, np.sort(rng.integers(x.shape[1], size=300)), axis=1):
        settled = separator.settled
        bursts += (latest := separator.process(piece))
        assert all(burst.start >= settled for burst in latest)
    bursts = sorted(bursts + separator.finish(), key=lambda burst: burst.start)
    assert same(bursts, amlss.separate_bursts(x, max_length=4096))


def test_every_instruction_set_delivers(rng, on_each_instruction_set):
    scene = traffic(rng, "pulsed", antennas=7, count=100)
    for clean, collided in on_each_instruction_set(lambda: shares_delivered(scene)).values():
        assert clean > 0.97 and collided > 0.85


def test_any_bits_give_finite_bursts(rng):
    for _ in range(10):
        x = traffic(
            rng, rng.choice(list(KINDS)), rng.integers(1, 6), count=30, load=2, senders=40
        ).x
        for start in rng.integers(x.shape[1], size=6):
            hit = x[:, start : start + rng.integers(600)]
            junk = np.frombuffer(rng.bytes(8 * hit.size), np.complex64).reshape(hit.shape)
            hit[:] = [junk, 0, np.nan, np.inf, 1e30][rng.integers(5)]
        x = x[:, : rng.integers(x.shape[1])]
        for burst in amlss.separate_bursts(x, max_length=1024):
            assert np.isfinite([*burst.samples, *burst.mixing, burst.sinr_db]).all()
            assert 0 <= burst.start < burst.start + len(burst.samples) <= x.shape[1]


@pytest.mark.parametrize(
    ("x", "options", "word"),
    [
        (np.zeros((2, 99)), {}, "complex"),
        (np.zeros((2, 99), complex), {"max_length": 10}, "max_length"),
        (np.zeros((2, 99), complex), {"max_gap": -1}, "max_gap"),
        (np.zeros((99, 2), complex), {}, "antennas"),
    ],
)
def test_bad_arguments_are_named(x, options, word):
    with pytest.raises(ValueError, match=word):
        amlss.separate_bursts(x, **options)


@pytest.mark.parametrize("pulse", [16, 125])
def test_slow_keying_stays_whole_by_default(rng, pulse):
    packets = []
    for start in range(2000, 2000 + 2000 * pulse, 200 * pulse):
        keying = np.concatenate([[1] + [0] * gap for gap in rng.choice([2, 4], 20)]).repeat(pulse)
        packets.append(Sent(start, keying * rotation(0.01, len(keying)), 10 * direction(rng)))
    assert shares_delivered(Traffic.of(rng, packets, packets[-1].stop + 5000))[0] >= 0.9
