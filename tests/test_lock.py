"""Locked means that the SINR is no more than 4 dB too high: failure rates over random scenes."""

import numpy as np
import pytest
from gnuradio import amlss
from lock_scenes import FAMILIES, SUBJECTS, SUITED, claims, draw, overclaimed, timid
from scenes import QPSK, gaussian, held, mixed, ula, waveforms
from underdetermined_scenes import THREE, staggered_bands

# Scenes of each family. The three rules share one assessment, and nonsparse is slow.
TRIALS = {"easi": 12, "joint": 10, "constant_envelope": 6, "spectral": 6, "nonsparse": 5}


def drawn(rng, method, families, trials):
    subject = SUBJECTS[method]
    return np.vstack([claims(rng, subject, family) for family in families for _ in range(trials)])


@pytest.mark.parametrize("method", TRIALS)
def test_few_ports_are_locked_with_too_high_an_sinr(rng, method):
    unsuited = [family for name, family in FAMILIES.items() if name not in SUITED]
    assert overclaimed(drawn(rng, method, unsuited, TRIALS[method])).mean() < 0.05


@pytest.mark.parametrize("method", TRIALS)
def test_good_ports_are_locked_and_true(rng, method):
    rows = drawn(rng, method, SUITED.values(), max(2 * TRIALS[method], 16))
    assert overclaimed(rows).mean() < 0.05
    assert len(timid(rows)) > 40 and timid(rows).mean() < 0.15


def states(method, x, ports):
    return amlss.separate(x, ports, method, **SUBJECTS[method].options).state


@pytest.mark.parametrize(("method", "kind"), [("joint", "fm"), ("constant_envelope", "shaped")])
def test_spare_antennas_do_not_hide_the_wrong_signals(rng, method, kind):
    x = mixed(rng, ula(5, (-20, 25)), waveforms(rng, [kind] * 2, 8192), 25).x
    assert states(method, x, 2) == ["poor fit"] * 2


def test_a_transmitter_too_many_shows_as_a_mixture(rng):
    x = mixed(rng, ula(3, (-25, 0, 25)), staggered_bands(rng, 16384, (-0.3, 0, 0.3)), 25).x
    assert "mixture" in states("spectral", x, 2)


def test_one_transmitter_on_two_ports_is_not_locked(rng):
    x = mixed(rng, ula(3, [10]), rng.choice(QPSK, (1, 4096)), 25).x
    result = amlss.separate(x, 2, "joint", constellation=[-1, 1])
    assert result.state == ["mixture"] * 2


@pytest.mark.parametrize(
    ("family", "cause"), [("fast fading", "changing too fast"), ("more than told", "mixture")]
)
def test_the_usual_doubt_names_the_cause(rng, family, cause):
    scenes = (draw(rng, SUBJECTS["easi"], FAMILIES[family]) for _ in range(20))
    found = [state for x, _, ports in scenes for state in states("easi", x, ports)]
    doubts = [state for state in found if state != "locked"]
    assert len(doubts) > 5 and doubts.count(cause) > 0.6 * len(doubts)


@pytest.mark.parametrize("method", ["easi", "joint"])
def test_a_retune_is_acquiring_at_first(rng, method):
    x = mixed(rng, ula(2, (-20, 25)), waveforms(rng, ["qpsk"] * 2, 8000), 20).x
    separator = amlss.Separator(2, 2, method=method, **SUBJECTS[method].options)
    separator.process(x)
    assert separator.status().state == ["locked"] * 2
    separator.reacquire()
    separator.process(x[:, : 300 if method == "easi" else 50])
    assert separator.status().state == ["acquiring"] * 2


def test_transmitters_that_take_turns_are_no_mixture(rng):
    talking = held(rng, [0, 1, 2], 30000, 100) == np.arange(3)[:, None]
    x = mixed(rng, ula(2, THREE), gaussian(rng, 3, 30000) * talking, 25).x
    assert states("spectral", x, 3) == ["locked"] * 3


def test_a_source_that_has_just_paused_is_quiet(rng):
    sources = staggered_bands(rng, 20000, (-0.3, 0, 0.3))
    sources[0, -2300:] = 0
    x = mixed(rng, ula(2, THREE), sources, 25).x
    assert sorted(states("spectral", x, 3)) == ["locked", "locked", "quiet"]


def test_the_baselines_claim_nothing(rng):
    result = amlss.separate(rng.laplace(size=(2, 1000)), 3, "overcomplete")
    assert result.state == ["mixture"] * 3 and list(result.source_ids) == [0, 1, 2]
    assert not result.locked.any() and max(result.sinr_db) == -100
