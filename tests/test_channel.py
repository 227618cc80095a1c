from fractions import Fraction
from threading import Thread

import numpy as np
import pytest
from flowgraphs import run, stream, tag
from gnuradio import amlss, blocks, gr
from hypothesis import given
from hypothesis import strategies as st
from scenes import delay, gaussian, rotation, ula, waveforms
from scipy import stats

FLAWS = {
    "source_gains_db": [0, -3],
    "angle_rates": [1e-3, -0.02],
    "carrier_offsets": [0.01, -0.3],
    "echoes": [(0, -40, 2.6, 0.5j), (1, 10, 700, 0.3)],
    "antenna_gains_db": [0, 3, -6],
    "antenna_phases_deg": [0, 100, -20],
    "antenna_delays": [0, 3.3, 1500],
    "dc_offsets": [0.1, 0.2j, 0],
    "impulse_rate": 0.01,
    "fading": [1e-4, 3e-3],
    "iq_imbalance": [1, 0, -2],
    "adc": [3],
}


def configured(channel, **settings):
    for name, value in settings.items():
        getattr(channel, f"set_{name}")(value)
    return channel


def noiseless(num_antennas=3, angles=(0, 20), **settings):
    return configured(amlss.Channel(num_antennas, angles, np.inf), **settings)


def flawed(kind=amlss.Channel, seed=5):
    return configured(kind(3, [0, 20], seed=seed), **FLAWS)


def noise(length, num_antennas=4, **options):
    return amlss.Channel(num_antennas, [0], 0, **options).process(np.zeros((1, length)))


def test_the_block_mixes_and_adds_white_noise(rng):
    s, block = gaussian(rng, 2, 40_000), amlss.ula_channel_cc(4, [0, 20], snr_db=10)
    assert np.allclose(block.mixing(), ula(4, [0, 20]), atol=1e-6)
    v = (stream(block, s, 4) - ula(4, [0, 20]) @ s) / np.sqrt(0.1 * s.shape[1])
    assert abs(v @ v.conj().T - np.eye(4)).max() < 0.025
    assert abs(v @ v.T).max() < 0.035


def test_the_noise_has_gaussian_tails():
    channel, silence = amlss.Channel(32, [0], 0), np.zeros((1, 1 << 14), np.complex64)
    rates, counts, total = np.array([1e-2, 1e-4, 1e-5, 1e-6]), 0, 0
    for _ in range(100):
        parts = channel.process(silence).view(np.float32)
        far = abs(parts[abs(parts) > 1.5]) * np.sqrt(2)
        counts, total = counts + (far[:, None] > stats.norm.isf(rates)).sum(0), total + parts.size
    expected = 2 * rates * total
    assert all(abs(counts - expected) < 4 * np.sqrt(expected))


def test_the_noise_is_gaussian_and_never_repeats():
    parts = noise(1 << 17).view(np.float32).astype(float) * np.sqrt(2)
    assert stats.kstest(parts[0], "norm").pvalue > 1e-3
    for series in (parts, parts**2 - 1):
        spectra = np.fft.rfft(series / series.std())
        correlation = np.fft.irfft(spectra * spectra[0].conj()) / series.shape[1]
        correlation[0, 0] = 0
        assert abs(correlation).max() < 6 / np.sqrt(series.shape[1])


def test_the_seed_decides_the_noise():
    assert np.array_equal(noise(1000, seed=-1), noise(1000, seed=-1))
    assert abs(np.vdot(noise(1000, seed=1), noise(1000, seed=2))) < 300


def test_buffer_sizes_and_instruction_sets_change_nothing(rng, on_each_instruction_set):
    s = gaussian(rng, 2, 5003)
    whole = flawed().process(s)
    for max_items in (7, 1000):
        assert np.allclose(stream(flawed(amlss.ula_channel_cc), s, 3, max_items), whole, 1e-6, 1e-6)
    for name, x in on_each_instruction_set(lambda: flawed().process(s)).items():
        assert np.allclose(x, whole, 1e-5, 1e-5), name


def test_settings_take_effect_at_the_next_sample(rng):
    s, channel = gaussian(rng, 2, 100), noiseless()
    channel.process(s)
    configured(channel, angles=[-30, 45], source_gains_db=[20, -np.inf])
    configured(
        channel, antenna_gains_db=[0, -20, 0], antenna_phases_deg=[0, 0, 90], dc_offsets=[2j]
    )
    mixing = ula(3, [-30, 45]) * [10, 0] * [[1], [0.1], [1j]]
    assert np.allclose(channel.mixing(), mixing, atol=1e-5)
    assert np.allclose(channel.process(s), mixing @ s + 2j, atol=1e-4)
    configured(channel, snr_db=-20, dc_offsets=[])
    power = np.mean(abs(channel.process(np.zeros((2, 20_000)))) ** 2, axis=1)
    assert power == pytest.approx([100, 1, 100], rel=0.05)


@pytest.mark.parametrize("rate", [1e-4, 5e-3, -0.1])
def test_motion(rate):
    channel, time = noiseless(8, [10], angle_rates=[rate]), np.arange(3000)
    x = channel.process(np.ones((1, 1001)))
    channel.set_snr_db(np.inf)  # another setter does not disturb it
    x = np.hstack([x, channel.process(np.ones((1, 1999)))])
    assert abs(x - ula(8, 10 + rate * time[:, None])[..., 0].T).max() < 1e-3
    assert channel.angles() == pytest.approx([(190 + 3000 * rate) % 360 - 180])


def test_a_new_carrier_offset_keeps_the_phase():
    channel, ones = noiseless(1, [0]), np.ones((1, 333))
    offsets = [0, 0.01, -0.2, 0, 0.5]
    x = np.hstack([configured(channel, carrier_offsets=[f]).process(ones) for f in offsets])[0]
    steps = np.exp(2j * np.pi * np.repeat(offsets, 333))
    assert np.allclose(x[1:], x[:-1] * steps[:-1], atol=1e-5)


def test_phases_are_exact_after_ten_billion_samples():
    offset, rate, skipped = 0.123456789, 1e-4, 10**10 + 77
    channel = noiseless(2, [0], carrier_offsets=[offset], angle_rates=[rate])
    channel.skip(skipped)
    start = np.exp(2j * np.pi * float(Fraction(offset) * skipped % 1))
    angles = float(Fraction(rate) * skipped % 360) + rate * np.arange(1000)[:, None]
    expected = ula(2, angles)[..., 0].T * start * rotation(offset, 1000)
    assert abs(channel.process(np.ones((1, 1000))) - expected).max() < 1e-5


@pytest.mark.parametrize(("lag", "skew", "latency"), [(3, 2000, 0), (2.6, 7, 16), (0.5, 0.25, 32)])
def test_echoes_and_antenna_delays(rng, lag, skew, latency):
    s = waveforms(rng, ["shaped"], 8192)
    channel = noiseless(2, [10], echoes=[(0, -40, lag, 0.5j)], antenna_delays=[0, skew])
    assert channel.latency() == latency
    arriving = ula(2, [10]) * s + 0.5j * ula(2, [-40]) * delay(s, lag)
    expected = np.array([delay(arriving[0], latency), delay(arriving[1], latency + skew)])
    assert abs(channel.process(s) - expected)[:, 2200:-200].max() < 3e-3


def test_delays_that_return_replay_nothing_old():
    channel = noiseless(2, [0], antenna_delays=[0, 50])
    channel.process(np.ones((1, 500)))
    for delays in ([0, 0], [0, 50]):
        channel.set_antenna_delays(delays)
        assert not channel.process(np.zeros((1, 500))).any()


def test_impulses_hit_all_antennas_at_their_rate_and_power():
    x = noiseless(impulse_rate=0.02, impulse_power_db=20).process(np.zeros((2, 200_000)))
    hit = x[0] != 0
    assert np.array_equal(hit, x[2] != 0)
    assert hit.mean() == pytest.approx(0.02, rel=0.07)
    assert np.mean(abs(x[:, hit]) ** 2) == pytest.approx(100, rel=0.05)


def test_iq_imbalance_puts_an_image_where_the_textbook_does():
    channel, tone = noiseless(2, [0]), rotation(0.125, 1000)
    channel.set_iq_imbalance([0, 1], [0, 5])
    x, branch = channel.process(tone[None]), 10 ** (1 / 20) * np.exp(1j * np.radians(5))
    assert np.allclose(x[0], tone, atol=1e-6)
    image = abs(np.vdot(tone.conj(), x[1]) / np.vdot(tone, x[1]))
    assert image == pytest.approx(abs((1 - branch) / (1 + branch)), rel=1e-3)


def test_an_adc_clips_and_quantises(rng):
    s, channel = gaussian(rng, 1, 20_001), noiseless(3, [0])
    channel.set_adc([0.5, 4, 1], [0, 8, 1])
    clipped, fine, signs = channel.process(s).view(np.float32)
    parts = s[0].astype(np.complex64).view(np.float32)
    assert np.array_equal(clipped, parts.clip(-0.5, 0.5))
    assert np.all(fine * 64 % 2 == 1)
    assert np.var(fine - parts) == pytest.approx((8 / 256) ** 2 / 12, rel=0.05)
    assert np.array_equal(signs, np.sign(parts) / 2)
    with pytest.raises(ValueError, match="finite full scale"):
        channel.set_adc([], [8])


@pytest.mark.parametrize("ppm", [0, 20, -35.5, 1000, -1000])
def test_a_clock_offset_resamples_only_its_source(ppm):
    channel, length = noiseless(2, [0, 90], clock_offsets_ppm=[ppm, 0]), 300_000
    x = channel.process(np.array([rotation(0.4, length), rotation(-0.1, length)]))
    time = np.arange(x.shape[1])
    assert (x.shape[1], channel.latency()) == (
        pytest.approx(length / (1 + max(ppm, 0) / 1e6), abs=2),
        16,
    )
    expected = np.exp(
        2j * np.pi * np.array([0.4 * (time * (1 + ppm / 1e6) - 16), -0.1 * (time - 16)])
    )
    assert abs(x - ula(2, [0, 90]) @ expected)[:, 40:].max() < 1e-3


def test_clocks_do_not_depend_on_buffer_sizes_and_carry_their_tags(rng):
    def make(kind):
        return configured(kind(3, [0, 20], oracle=True), **FLAWS, clock_offsets_ppm=[900, -700])

    s = gaussian(rng, 2, 6000)
    whole, channel = make(amlss.Channel).process(s), make(amlss.Channel)
    pieces = [channel.process(piece) for piece in np.split(s, [1, 1, 1112, 3000], axis=1)]
    assert np.allclose(np.hstack(pieces), whole, 1e-5, 1e-5)
    for max_items in (3, 4096):
        ran = run(make(amlss.ula_channel_cc), s, 5, max_items, tags=[tag(5000, "mark", 1)])
        assert np.allclose(ran.y, whole, 1e-5, 1e-5)
        assert [offset - 48 for offset, *_ in ran.tags[4]] == [4995, 5003]


def test_hertz_and_seconds_are_samples_at_their_rate(rng):
    rate, s = 3.3e6, gaussian(rng, 2, 3000)
    scaled = FLAWS | {
        name: np.multiply(FLAWS[name], rate)
        for name in ("angle_rates", "carrier_offsets", "impulse_rate", "fading")
    }
    scaled["antenna_delays"] = np.divide(FLAWS["antenna_delays"], rate)
    scaled["echoes"] = [(k, angle, lag / rate, gain) for k, angle, lag, gain in FLAWS["echoes"]]
    channel = configured(amlss.Channel(3, [0, 20], seed=5), sample_rate=rate, **scaled)
    assert np.allclose(channel.process(s), flawed().process(s), atol=1e-5)
    whole = noiseless(sample_rate=rate, antenna_delays=np.array([0, 7, 29]) / rate)
    assert whole.latency() == 0


def test_positions_replace_the_line():
    line = amlss.Channel(3, [25], positions=[(0, 0), (0.5, 0), (1, 0)])
    assert np.allclose(line.mixing(), ula(3, [25]), atol=1e-6)
    corner = amlss.Channel(2, [0, 90, 180], positions=np.array([(0.25, 0), (0, 0.25)]))
    assert np.allclose(corner.mixing(), [[1, -1j, 1], [1j, 1, -1j]], atol=1e-6)


def test_tags_arrive_once_and_with_their_sample(rng):
    block = configured(amlss.ula_channel_cc(3, [0, 20]), antenna_delays=[0, 0.5, 0])
    tags = run(block, gaussian(rng, 2, 500), 3, tags=[tag(100, "mark", 1)]).tags
    assert tags == [[(116, "mark", 1)]] * 3


@given(st.integers(1, 32), st.integers(0, 600), st.integers(0, 2**32))
def test_any_bits_in_give_finite_samples_out(num_antennas, length, seed):
    s = np.random.default_rng(seed).integers(2**32, size=(2, 2 * length), dtype=np.uint32)
    channel = amlss.Channel(num_antennas, [0, 20], oracle=True)
    configured(channel, source_gains_db=[120], antenna_gains_db=[120], iq_imbalance=[20])
    configured(channel, fading=[0.01], clock_offsets_ppm=[0])
    configured(channel, echoes=[(0, 0, 0.5, 100)], carrier_offsets=[0.1], snr_db=-120)
    x = channel.process(s.view(np.complex64))
    assert x.shape == (num_antennas + 2, length)
    assert np.isfinite(x).all()


def test_setters_are_safe_while_it_runs():
    graph, block, probe = gr.top_block(), amlss.ula_channel_cc(3, [0, 20]), blocks.probe_signal_c()
    for port in range(2):
        graph.connect(blocks.vector_source_c([1] * 64, True), blocks.head(8, 10**6), (block, port))
    for port, sink in enumerate([probe, blocks.null_sink(8), blocks.null_sink(8)]):
        graph.connect((block, port), sink)
    runner = Thread(target=graph.run)
    runner.start()
    while runner.is_alive():
        configured(block, **FLAWS, clock_offsets_ppm=[900, -900])
        configured(block, echoes=[], antenna_delays=[], angles=[5, 10], clock_offsets_ppm=[])
    assert np.isfinite(probe.level())
    assert probe.level() != 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_antennas": 0}, "num_antennas"),
        ({"num_antennas": 33}, "num_antennas"),
        ({"angles_deg": []}, "angles_deg"),
        ({"angles_deg": [120]}, "positions"),
        ({"angles_deg": [np.nan]}, "angles_deg"),
        ({"snr_db": np.nan}, "snr_db"),
        ({"spacing": 0}, "spacing"),
        ({"positions": [(0, 0)]}, "positions"),
    ],
)
def test_bad_arguments_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        amlss.ula_channel_cc(**{"num_antennas": 4, "angles_deg": [0], **options})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("angles", [0]),
        ("source_gains_db", [0, 0, 0]),
        ("angle_rates", [1]),
        ("carrier_offsets", [1000]),
        ("echoes", [(2, 0, 0, 1)]),
        ("antenna_delays", [-1]),
        ("dc_offsets", [np.inf]),
        ("impulse_rate", 2),
        ("sample_rate", 0),
        ("delay_profiles", ["EXA"]),
        ("delay_profiles", ["EVA"]),  # with no sample rate
        ("clock_offsets_ppm", [2000]),
        ("iq_imbalance", [0, 0]),
        ("adc", [0]),
    ],
)
def test_a_refused_setting_changes_nothing(rng, name, value):
    s, channel = gaussian(rng, 2, 300), flawed()
    with pytest.raises(ValueError, match=name[:4]):
        configured(channel, **{name: value})
    assert np.array_equal(channel.process(s), flawed().process(s))
