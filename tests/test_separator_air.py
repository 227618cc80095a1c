"""How often the default separator fails, over random scenes as they are on the air.

`./run bench quality` measures the same rates on many more scenes.
"""

import air_claims
import air_scenes
import numpy as np
import pytest
from air_scenes import FAMILIES, FORMS, LENGTH, any_kinds, received
from flowgraphs import run
from gnuradio import amlss
from lock_scenes import overclaimed, timid
from scenes import assign, gaussian, sinr_db, waveforms

# A family that fails 5% of its scenes fails here once in 450; one that fails half, 13 in 14.
SCENES, MOST_FAILURES = 12, 3

each_form = pytest.mark.parametrize("form", FORMS)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_source_is_delivered(rng, family):
    shares = air_scenes.shares_delivered(rng, family, SCENES)
    failures = {form: int(np.sum(shares[form] < 1)) for form in FORMS}
    assert max(failures.values()) <= MOST_FAILURES, failures


@each_form
def test_filtered_noise_is_no_source(rng, form):
    found = [air_claims.sources_in_filtered_noise(rng, form) for _ in range(SCENES)]
    assert np.count_nonzero(found) <= 1


@each_form
def test_more_transmitters_than_antennas_take_turns_under_their_own_numbers(rng, form):
    confused, lost = air_claims.turn_faults(rng, SCENES, form)
    assert confused.sum() <= 2  # at the measured 2%, once in 650
    assert lost.mean() < 0.1


def test_tags_name_the_transmitter_at_each_event(rng):
    case, _ = air_claims.crowded_turns(rng)
    ports = len(case.x)
    _, events = air_claims.outputs_and_events(case.x, "stream")
    assert len({event.source for event in events}) > ports
    for port, tags in enumerate(run(amlss.separator_cc(ports, ports), case.x, ports).tags):
        own = [event for event in events if event.port == port]
        expected = [(e.position, "source_start" if e.appeared else "source_end", port) for e in own]
        expected += [(e.position, "source_id", e.source) for e in own if e.appeared]
        assert sorted(tags) == sorted(expected)


@each_form
@pytest.mark.parametrize("family", air_claims.CLAIMED)
def test_a_lock_is_honest(rng, family, form):
    rows = air_claims.claims(rng, family, SCENES, form)
    assert overclaimed(rows).sum() <= 0.15 * len(rows)
    if family in air_claims.SEPARABLE:
        assert timid(rows).mean() <= 0.25


@each_form
def test_the_band_and_the_sinr_in_it(rng, form):
    right = []
    for _ in range(SCENES):
        sps, centre = rng.choice([16, 40, 100]), rng.uniform(-0.45, 0.45)
        case = air_scenes.narrow_scene(rng, sps, 3, 1, 15, centre)
        y, said = air_claims.outputs_and_status(case.x, form)
        port = said.band_sinr_db.argmax()
        band, half = tuple(said.bands[port].tolist()), y.shape[1] // 2
        whole_db = sinr_db(case.sources[:, half:], y[:, half:], half)[0, port]
        case.bands = [band]
        right.append(
            abs(band[0] - centre) * sps < 0.3
            and 0.6 < band[1] * sps < 3
            and abs(said.band_sinr_db[port] - case.table_db(y, half)[0, port]) < 3
            and abs(said.sinr_db[port] - whole_db) < 3
            and said.state[port] == "locked"
        )
    assert sum(right) >= SCENES - MOST_FAILURES


@each_form
def test_white_signals_fill_the_band_and_spare_ports_are_idle(rng, form):
    case = received(rng, 4, waveforms(rng, ["qpsk", "qam16"], LENGTH))
    y, said = air_claims.outputs_and_status(case.x, form)
    ports = assign(case.sources, y)[1]
    assert said.state == ["locked" if port in ports else "idle" for port in range(4)]
    assert said.bands[ports].tolist() == [[0, 1]] * 2
    assert said.band_sinr_db[ports] == pytest.approx(said.sinr_db[ports], abs=0.1)


@each_form
def test_ports_that_cannot_be_separated_say_mixture(rng, form):
    """With no spare antenna, two white Gaussians are as well explained by one and noise."""
    cases = (received(rng, rng.integers(3, 6), gaussian(rng, 2, LENGTH)) for _ in range(SCENES))
    states = [air_claims.outputs_and_status(case.x, form)[1].state for case in cases]
    assert sum(each.count("mixture") == 2 for each in states) >= SCENES - MOST_FAILURES


def rest_of(x, form):
    if form == "record":
        return amlss.separate(x).rest
    return run(amlss.separator_cc(len(x), 2, rest=True), x.astype(np.complex64), 3).y[-1]


@each_form
def test_the_rest_keeps_a_spread_signal_under_a_jammer(rng, form):
    """The chips are 20 dB under the noise, and the jammer 40 dB over it."""
    losses_db = []
    for _ in range(SCENES):
        jammer = any_kinds(rng, 1) if rng.random() < 0.5 else gaussian(rng, 1, LENGTH)
        sources = np.vstack([waveforms(rng, ["bpsk"], LENGTH), jammer])
        x = received(rng, 4, sources, 0, [0.1, 100]).x.astype(complex)
        late = np.s_[..., LENGTH // 4 :]
        others = np.linalg.lstsq(x[1:].T, x[0], rcond=None)[0] @ x[1:]
        outputs = np.array([x[0] - others, rest_of(x, form)])
        best_db, got_db = sinr_db(sources[:1][late], outputs[late], LENGTH)[0]
        losses_db.append(best_db - got_db)
    assert np.sum(np.greater(losses_db, 2)) <= 1


@each_form
def test_with_no_source_the_rest_is_the_first_antenna(rng, form):
    x = (1e-3 * gaussian(rng, 3, LENGTH)).astype(np.complex64)
    assert np.array_equal(rest_of(x, form), x[0])
