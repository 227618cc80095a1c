import numpy as np
import pytest
from align_scenes import IN_STEP, LENGTH, looped, received, wide
from flowgraphs import run, stream, tag
from gnuradio import amlss
from hypothesis import given
from hypothesis import strategies as st
from scenes import (
    QPSK,
    delay,
    gaussian,
    mixed,
    normalised,
    pulse_shaped,
    rotation,
    scene,
    ula,
    waveforms,
)

SKEWS = np.array([0, 418.3, -1000.6, 37.5])


def skewed(x, delays):
    return np.array([delay(*pair) for pair in zip(x, delays, strict=False)], np.complex64)


def history(x, **options):
    """The delays after each 4096 samples."""
    aligner, seen = amlss.Aligner(len(x), **options), []
    for part in np.split(x, x.shape[1] // 4096, axis=1):
        aligner.process(part)
        seen.append(aligner.delays())
    return np.array(seen)


def with_echo(rng, antennas, lag, gain):
    s = waveforms(rng, ["shaped"], LENGTH)
    # At the last antenna, the two paths' correlations with the first are opposed.
    angle = np.degrees(np.arcsin(1 / (antennas - 1)))
    paths = ula(antennas, [0]) * s + gain * ula(antennas, [angle]) * delay(s, lag)
    return paths + 0.1 * gaussian(rng, antennas, LENGTH)


def periodic(rng, period=256):
    return mixed(rng, ula(4, [20]), np.resize(rng.choice(QPSK, period), (1, LENGTH)), 15).x


def in_separate_bands(rng):
    s = [pulse_shaped(rng, QPSK, LENGTH, 16) * rotation(f, LENGTH) for f in (-0.125, 0.125)]
    return mixed(rng, ula(4, [0, 20]), normalised(np.array(s)), 20).x


def spoilt(rng):
    x = scene(rng, kinds="shaped", length=LENGTH).x + 20 * gaussian(rng, 4, 1)
    x[0, 1000::3000], x[1, 500::2000], x[2, 700::1500] = 1e15, np.nan, np.inf
    return x


def made(**options):
    return lambda rng: scene(rng, length=LENGTH, **options).x


# Each with the largest error allowed, in samples.
SCENES = {
    "pulse-shaped": (made(kinds="shaped"), 0.06),
    "cancelling at one antenna": (made(angles=(0, 19.47)), 0.02),
    "below the noise": (made(snr_db=-5), 0.12),
    "near and far": (made(kinds="shaped", gains=np.array([1, 100])), 0.003),
    "beside a strong tone": (made(kinds=["tone", "shaped"], gains=np.array([30, 1])), 0.3),
    "FM and AM": (made(kinds=["fm", "am"]), 0.2),
    "two antennas": (made(antennas=2, angles=[10], kinds="shaped"), 0.05),
    "long echo": (lambda rng: with_echo(rng, 4, 90, 0.9), 0.15),
    "long echo, two antennas": (lambda rng: with_echo(rng, 2, 90, 0.7), 0.5),
    "separate bands": (in_separate_bands, 1),
}
DELUSIONS = {
    "noise": lambda rng: gaussian(rng, 4, LENGTH),
    "noise and DC": lambda rng: gaussian(rng, 4, LENGTH) + 100 * gaussian(rng, 4, 1),
    "DC alone": lambda rng: np.tile(gaussian(rng, 4, 1), LENGTH),
    "silence": lambda rng: np.zeros((4, LENGTH)),
    "tones": made(kinds="tone"),
    "periodic": periodic,
    "short echo": lambda rng: with_echo(rng, 4, 2.6, 0.6),
    "equal echo, two antennas": lambda rng: with_echo(rng, 2, 90, 1),
    "orthogonal sources": made(antennas=2, angles=(-30, 30)),
    **{name: make for name, (make, _) in SCENES.items()},
}


@pytest.mark.parametrize("name", SCENES)
def test_it_finds_the_delays(rng, name):
    make, tolerance = SCENES[name]
    x = make(rng)
    assert history(skewed(x, SKEWS))[-1] == pytest.approx(SKEWS[: len(x)], abs=tolerance)


@pytest.mark.parametrize("name", DELUSIONS)
def test_aligned_antennas_are_left_alone(rng, name):
    assert not history(DELUSIONS[name](rng)).any()


@pytest.mark.parametrize("name", IN_STEP)
def test_random_antennas_in_step_are_seldom_moved_and_never_far(rng, name):
    moves = np.array([abs(history(IN_STEP[name](rng))).max() for _ in range(30)])
    assert np.count_nonzero(moves) <= 1 and max(moves) < 3


@pytest.mark.parametrize("draw", [received(wide), IN_STEP["OFDM"]], ids=["wide", "OFDM"])
def test_random_skews_are_found(rng, draw):
    errors = []
    for x in (draw(rng) for _ in range(20)):
        skews = np.r_[0, rng.uniform(-1000, 1000, len(x) - 1)]
        errors.append(abs(history(skewed(x, skews))[-1] - skews).max())
    assert np.count_nonzero(np.array(errors) > 0.5) <= 1


@pytest.mark.parametrize("name", ["OFDM", "ordinary", "narrow", "filtered signals", "tones"])
def test_random_delays_out_of_range_get_no_lock(rng, name):
    locks = 0
    for x in (IN_STEP[name](rng) for _ in range(30)):
        limit, late = int(rng.choice([30, 100, 1024])), rng.integers(1, len(x))
        x[late] = delay(x[late], rng.choice([-1, 1]) * (limit + 2) * 2 ** rng.uniform(0, 3))
        aligner = amlss.Aligner(len(x), limit)
        aligner.process(x)
        locks += aligner.locked()[late]
    assert locks <= 1


def test_a_loop_out_of_range_is_locked_only_whole_periods_away(rng):
    """There the antennas are in step, as far as any receiver can tell."""
    wrong = 0
    for _ in range(40):
        sources = normalised(looped(rng, rng.integers(1, 4)))
        x = mixed(rng, gaussian(rng, 4, len(sources)), sources, 20).x
        x[1] = np.roll(x[1], rng.integers(102, 800))
        aligner = amlss.Aligner(4, 100)
        aligner.process(x)
        middle = np.s_[..., LENGTH // 4 : -LENGTH // 4]
        aligned = delay(x[1], -aligner.delays()[1])[middle]
        unexplained = np.linalg.lstsq(sources[middle].T, aligned, rcond=None)[1][0] / len(aligned)
        wrong += aligner.locked()[1] and unexplained > 0.05
    assert wrong <= 2


@pytest.mark.parametrize("skew", [1, -1.4, 2])
def test_a_small_skew_is_found_with_two_sources_on_two_antennas(rng, skew):
    scenes = (scene(rng, 2, (0, 30), "shaped", length=LENGTH).x for _ in range(20))
    found = np.array([history(skewed(x, [0, skew]))[-1, 1] for x in scenes])
    assert sum(abs(found - skew) < 0.3) >= 17


def test_the_block_keeps_the_nulls_deep(rng):
    truth = scene(rng, kinds="shaped", gains=np.array([1, 100]), length=LENGTH)
    block = amlss.align_cc(4)
    y = stream(block, skewed(truth.x, SKEWS), 4)
    assert (y.shape, block.latency(), block.locked()) == (truth.x.shape, 1040, [True] * 4)
    y = np.roll(y, -block.latency(), axis=1)
    weights = truth.oracle @ np.linalg.pinv(truth.x)
    assert truth.loss_db(weights @ y, 8192, -3072) < 0.2


def test_whole_delays_are_exact_despite_bad_samples(rng):
    x, aligner = spoilt(rng).astype(np.complex64), amlss.Aligner(4)
    shifts = [0, 1024, -1024, 3]
    y = aligner.process_record([np.roll(*pair) for pair in zip(x, shifts, strict=True)])
    assert aligner.delays() == pytest.approx(shifts, abs=0.05)
    assert np.isfinite(y).all()
    x = scene(rng, snr_db=30).x
    y = amlss.Aligner(4).process_record([np.roll(*pair) for pair in zip(x, shifts, strict=True)])
    assert np.array_equal(y[:, 1024:-1024], x[:, 1024:-1024])


def test_a_periodic_source_gets_the_least_delay_that_fits(rng):
    delays = [0, 100.5, -60, 30 + 512]
    assert history(skewed(periodic(rng), delays))[-1] == pytest.approx(
        [0, 100.5, -60, 30], abs=0.02
    )


@pytest.mark.parametrize(("antenna", "slip"), [(2, 1), (1, -700), (0, 12), (3, 0.4)])
def test_a_slip_is_mended_and_nothing_else_moves_the_delays(rng, antenna, slip):
    x, after = scene(rng, kinds="shaped", length=1 << 18).x, SKEWS + slip * np.eye(4)[antenna]
    slipped = np.hstack([skewed(x, SKEWS)[:, :200_000], skewed(x, after)[:, 200_000:]])
    seen, at = history(slipped), 200_000 // 4096
    assert len(np.unique(seen[3:at], axis=0)) == len(np.unique(seen[at + 4 :], axis=0)) == 1
    assert seen[at - 1] == pytest.approx(SKEWS, abs=0.06)
    assert seen[-1] == pytest.approx(after - after[0], abs=0.06)


def test_it_waits_for_a_signal_and_keeps_its_delays_afterwards(rng):
    x = skewed(scene(rng, kinds="shaped", length=LENGTH).x, SKEWS)
    quiet = 0.18 * gaussian(rng, 4, 4 * LENGTH)
    seen = history(np.hstack([quiet, x, quiet]))
    assert not seen[:32].any()
    assert abs(seen[36:] - SKEWS).max() < 0.06


@pytest.mark.parametrize("dead", [0, 2])
@pytest.mark.parametrize("level", [0, 1])
def test_a_dead_antenna_does_not_hold_up_the_others(rng, dead, level):
    x, aligner = skewed(scene(rng, length=LENGTH).x, SKEWS / 3), amlss.Aligner(4)
    x[dead] = level * gaussian(rng, LENGTH)
    aligner.process(x)
    assert aligner.locked() == [antenna != dead for antenna in range(4)]
    assert np.ptp(np.delete(aligner.delays() - SKEWS / 3, dead)) < 0.02


def test_a_delay_out_of_range_is_reported(rng):
    aligner = amlss.Aligner(3, max_delay=100)
    aligner.process(skewed(scene(rng, 3).x, [0, 50, 300]))
    assert aligner.locked() == [True, True, False] and aligner.delays()[2] == 0


@pytest.mark.parametrize("antennas", [2, 3])
def test_the_lock_is_lost_when_the_first_antenna_slips_out_of_range(rng, antennas):
    x, aligner = scene(rng, antennas, [10], length=LENGTH).x, amlss.Aligner(antennas, 100)
    aligner.process(x)
    assert all(aligner.locked())
    aligner.process(skewed(x, [500, 0, 0]))
    assert not any(aligner.locked())


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_scale_buffer_sizes_and_instruction_sets_change_nothing(
    rng, on_each_instruction_set, scale
):
    x = skewed(scene(rng, kinds="shaped", length=10_007).x, SKEWS)
    whole = amlss.Aligner(4).process(x)
    assert np.array_equal(stream(amlss.align_cc(4), x, 4, 37), whole)
    results = on_each_instruction_set(lambda: amlss.Aligner(4).process(x * scale) / scale)
    for name, y in results.items():
        assert np.allclose(y, whole, atol=1e-3), name


@pytest.mark.parametrize("length", [1500, LENGTH])
def test_a_record_is_aligned_from_its_first_sample(rng, length):
    x = scene(rng, kinds="shaped", snr_db=40, length=LENGTH).x
    record = skewed(x, [0, 20.5, -7.2, 3])[:, :length]
    y = amlss.Aligner(4).process_record(record)
    assert abs(y - x[:, :length])[:, 30:-40].max() < 0.05
    aligner = amlss.Aligner(4)
    aligner.prime(record)
    parts = [*map(aligner.process, np.array_split(record, 3, axis=1)), aligner.flush()]
    assert np.array_equal(np.hstack(parts)[:, aligner.latency() :], y)


def test_a_second_record_is_searched_past_its_silent_beginning(rng):
    x, aligner = scene(rng, kinds="shaped", length=LENGTH).x, amlss.Aligner(4)
    aligner.prime(x)
    aligner.prime(np.hstack([np.zeros((4, 10_240)), skewed(x, SKEWS)]))
    assert abs(aligner.delays() - SKEWS).max() < 1


def test_tags_arrive_once_and_with_their_sample(rng):
    result = run(amlss.align_cc(3, 50), gaussian(rng, 3, 500), 3, tags=[tag(100, "rx_time", 1)])
    assert result.tags == [[(166, "rx_time", 1)]] * 3


def test_freeze_and_reset(rng):
    x, block = scene(rng).x, amlss.align_cc(4)
    stream(block, skewed(x, SKEWS), 4)
    block.set_frozen(True)
    stream(block, x, 4)
    assert block.delays() == pytest.approx(SKEWS, abs=0.02)
    block.reset()
    assert (block.delays(), block.locked(), block.frozen()) == ([0] * 4, [False] * 4, True)


@given(
    st.integers(1, 9),
    st.integers(1, 600),
    st.integers(0, 7000),
    st.integers(0, 2**32),
    st.booleans(),
)
def test_any_bits_in_give_finite_samples_out(m, max_delay, length, seed, shared):
    rng, aligner = np.random.default_rng(seed), amlss.Aligner(m, max_delay)
    bits = rng.integers(2**32, size=(m, 2 * length), dtype=np.uint32).view(np.complex64)
    x = np.array([np.roll(bits[0], 5 * k) for k in range(m)]) if shared else bits
    y = aligner.process_record(x)
    assert y.shape == x.shape
    assert np.isfinite(y).all()
    assert max(map(abs, aligner.delays())) <= max_delay


@pytest.mark.parametrize(
    ("arguments", "cause"), [((0,), "num_antennas"), ((4, 0), "max_delay"), ((32, 9000), "8192")]
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        amlss.align_cc(*arguments)


def test_a_tone_in_a_crowded_scene_feigns_no_skew(rng):
    for _ in range(60):
        sources = waveforms(rng, ["tone", "qam16", "shaped"], 8192)
        aligner = amlss.Aligner(3)
        aligner.prime(mixed(rng, gaussian(rng, 3, 3), sources, 20).x)
        assert not any(aligner.delays())
