import numpy as np
import pytest
from gnuradio import amlss
from hypothesis import given
from hypothesis import strategies as st
from scenes import ula

LINE, CIRCLE = amlss.linear_array(4), amlss.circular_array(5, 0.35)


def plane_wave(positions, angle_deg):
    x, y = np.transpose(positions)
    angle = np.radians(angle_deg)
    return np.exp(-2j * np.pi * (x * np.sin(angle) - y * np.cos(angle)))


@given(st.floats(-70, 70), st.integers(3, 32), st.floats(-30, 30))
def test_line(angle, antennas, exponent):
    mixing = ula(antennas, [angle]) * 10**exponent * 1j
    (bearing,) = amlss.bearings(mixing, amlss.linear_array(antennas))
    assert bearing == (pytest.approx(angle, abs=0.01), pytest.approx(1), "ok")


@given(st.floats(-180, 180))
def test_circle_sees_all_round(angle):
    (bearing,) = amlss.bearings(plane_wave(CIRCLE, angle), CIRCLE)
    assert (bearing.angle_deg - angle + 180) % 360 == pytest.approx(180, abs=0.01)


def test_line_along_y():
    positions = [(0, 0.5 * k) for k in range(4)]
    assert amlss.bearings(plane_wave(positions, 120), positions)[0].angle_deg == pytest.approx(
        120, abs=0.01
    )


def test_unknown_phases_give_no_angle_until_calibrated(rng):
    refused = 0
    for _ in range(50):
        gains = np.exp(2j * np.pi * rng.random(5)) * rng.uniform(0.8, 1.2, 5)
        column = gains * plane_wave(CIRCLE, -130)
        refused += amlss.bearings(column, CIRCLE)[0][::2] == (None, "uncalibrated")
        calibration = amlss.calibrate(3j * gains * plane_wave(CIRCLE, 40), CIRCLE, 40)
        assert amlss.bearings(column, CIRCLE, calibration)[0].angle_deg == pytest.approx(
            -130, abs=0.01
        )
    assert refused >= 48


def test_metres_and_a_compass():
    metres = amlss.circular_array(5, 0.35, clockwise=True)
    assert metres[1][0] > 0  # east of north
    hertz = [299_792_458, 1.2 * 299_792_458]
    mixing = np.transpose(
        [plane_wave(np.multiply(metres, k), a) for k, a in ((1, 30), (1.2, -100))]
    )
    found = amlss.bearings(mixing, metres, frequency=hertz, compass=True)
    assert [bearing.angle_deg for bearing in found] == pytest.approx([330, 100], abs=0.01)
    column = amlss.steering(metres, 100, frequency=hertz[1], compass=True)
    np.testing.assert_allclose(column, mixing[:, 1])


def test_a_real_array_s_fit_gives_a_bearing_and_a_true_uncertainty(rng):
    errors, claims = [], []
    for angle in rng.uniform(-170, 170, 200):
        gains = np.exp(0.13 * rng.normal(size=10).view(complex))
        (found,) = amlss.bearings(gains * plane_wave(CIRCLE, angle), CIRCLE)
        if found.state == "ok":
            errors.append(found.angle_deg - angle)
            claims.append(found.uncertainty_deg)
    assert len(errors) > 160
    assert np.std(errors) == pytest.approx(np.sqrt(np.mean(np.square(claims))), rel=0.25)


def test_two_antennas_need_a_calibration():
    assert amlss.bearings(ula(2, [10]), [0, 0.5])[0].state == "uncalibrated"
    assert amlss.bearings(ula(2, [10]), [0, 0.5], [1, 1])[0].angle_deg == pytest.approx(
        10, abs=0.01
    )


def test_grating_lobes_are_ambiguous():
    wide = amlss.linear_array(4, 1.0)
    assert amlss.bearings(plane_wave(wide, 40), wide)[0][::2] == (None, "ambiguous")


def test_bad_antenna_is_left_out():
    mixing = ula(4, [25, 0]) * [[1], [0], [1], [1]] * [1, 0]
    found, silent = amlss.bearings(mixing, LINE, bad_antennas=[1])
    assert found.angle_deg == pytest.approx(25, abs=0.01)
    assert silent.state == "no source"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: amlss.bearings(ula(3, [0]), LINE), "each of the 4 positions"),
        (lambda: amlss.bearings(ula(4, [0]), [0, 1, 2, np.nan]), "wavelengths"),
        (lambda: amlss.bearings(ula(4, [0]), "0 1 2 3"), "pairs"),
        (lambda: amlss.bearing_estimator(LINE, [1, 1, 0, 1]), "non-zero"),
        (lambda: amlss.calibrate([1, 1, 0, 1], LINE, 0), "antenna 2"),
    ],
)
def test_bad_settings(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
