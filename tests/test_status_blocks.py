"""The bearing estimator and the monitor, on a separator's messages and on malformed ones."""

import time

import numpy as np
import pmt
import pytest
from flowgraphs import run
from gnuradio import amlss, blocks, gr
from gnuradio.amlss.direction.geometry import Geometry
from PyQt5 import QtWidgets
from scenes import scene, ula

LINE = amlss.linear_array(4)
MALFORMED = [
    pmt.PMT_NIL,
    pmt.intern("status"),
    pmt.cons(pmt.PMT_T, pmt.PMT_F),
    pmt.to_pmt({"active": [1, 1], "mixing": "text"}),
    pmt.from_double(np.nan),
]


def status(angles, active=(1, 1), locked=(1, 1), gains=1, **more):
    mixing = ula(4, angles) * np.reshape(gains, (-1, 1))
    fields = {
        "active": np.uint8(active),
        "locked": np.uint8(locked),
        "sinr_db": np.float32([21, 3]),
        "mixing": np.complex64(mixing).ravel(),
        "demixing": np.complex64(np.linalg.pinv(mixing)).ravel(),
        "bad_antennas": np.int32([]),
        "model_fit": 0.9,
    }
    return pmt.to_pmt(fields | more)


@pytest.fixture(scope="module")
def qt():
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication([])


@pytest.fixture
def estimator():
    """Gives a running block, and a function that posts a status and returns the answer."""
    graph, block, store = gr.top_block(), amlss.bearing_estimator(LINE), blocks.message_debug()
    graph.msg_connect(block, "bearings", store, "store")

    def ask(message):
        count = store.num_messages()
        block.to_basic_block()._post(pmt.intern("status"), message)
        while store.num_messages() == count:
            time.sleep(0.002)
        return store.get_message(count)

    graph.start()
    yield block, ask
    graph.stop()
    graph.wait()


def test_two_sources_five_degrees_apart(rng):
    errors = []
    for centre in rng.uniform(-30, 30, 8):
        angles = np.array([centre - 2.5, centre + 2.5])
        x = scene(rng, angles=angles, snr_db=20).x
        last = run(amlss.separator_cc(4, 2), x, 2, status=True).statuses[-1]
        found = amlss.bearings(last["mixing"].reshape(4, 2), LINE)
        errors += list(sorted(bearing.angle_deg for bearing in found) - angles)
    assert np.sqrt(np.mean(np.square(errors))) < 0.2


def test_patterns_of_a_separator_with_taps_have_their_nulls(rng):
    separator = amlss.Separator(4, 2, num_taps=3)
    separator.process(scene(rng, snr_db=30).x)
    gains_db = Geometry(LINE).patterns_db(separator.demixing(), [0, 20])
    assert max(gains_db.min(1)) < -25 and min(gains_db.max(1)) > -2


def test_estimator_outlives_malformed_messages(estimator):
    block, ask = estimator
    for message in MALFORMED:
        for port in ("status", "calibrate"):
            block.to_basic_block()._post(pmt.intern(port), message)
    answer = pmt.to_python(ask(status([10, -30], locked=(1, 0))))
    assert answer["bearing_deg"] == [pytest.approx(10, abs=0.01), None]
    assert answer["bearing_state"] == ["ok", "unlocked"]


def test_calibration_waits_for_a_source_alone(estimator):
    block, ask = estimator
    gains = np.exp([0, 2j, -1j, 1.5j])
    block.calibrate(10)
    ask(status([-30, 10], gains=gains))
    assert [bearing.state for bearing in block.bearings()] == ["uncalibrated"] * 2
    ask(status([-30, 10], active=(0, 1), gains=gains))
    ask(status([-30, 10], gains=gains))
    np.testing.assert_allclose(block.calibration(), gains, atol=1e-5)
    assert [bearing.angle_deg for bearing in block.bearings()] == pytest.approx([-30, 10], abs=0.01)


def test_a_paused_source_does_not_hold_up_the_calibration(estimator):
    block, ask = estimator
    gains = np.exp([0, 2j, -1j, 1.5j])
    block.calibrate(10)
    ask(status([-30, 10], locked=(0, 1), gains=gains, state=["quiet", "locked"]))
    np.testing.assert_allclose(block.calibration(), gains, atol=1e-5)


def test_a_backlog_yields_to_calibration_and_to_the_newest_status():
    block = amlss.bearing_estimator(LINE)
    post, gains = block.to_basic_block()._post, np.exp([0, 2j, -1j, 1.5j])
    for angle in range(-20, 11):
        post(pmt.intern("status"), status([angle, 50], active=(1, 0), gains=gains))
    post(pmt.intern("calibrate"), pmt.from_double(10))
    block._on_status(status([-30, 50], active=(1, 0), gains=gains))
    np.testing.assert_allclose(block.calibration(), gains, atol=1e-5)
    assert block.nmsgs(pmt.intern("status")) == 0


def test_monitor(qt, estimator):
    block, ask = estimator
    gains = np.exp([0, 2j, -1j, 1.5j])
    block.set_calibration(gains)
    monitor = amlss.status_monitor(LINE)
    for message in MALFORMED:
        monitor._on_status(message)
        monitor.refresh()
        assert "Cannot show" in monitor.summary.text()
    monitor._on_status(ask(status([10, -30], locked=(1, 0), gains=gains)))
    monitor.refresh()
    assert [(row.state.text(), row.sinr.text(), row.bearing.text()) for row in monitor.rows] == [
        ("locked", "SINR 21.0 dB", "+10.0°"),
        ("searching", "SINR 3.0 dB", "unlocked"),
    ]
    assert np.interp(-30, monitor.plot.angles_deg, monitor.plot.patterns_db[0]) < -60
    assert not monitor.qwidget().grab().isNull()
    monitor._on_status(ask(status([-0.02, -30], gains=gains)))
    monitor.refresh()
    assert monitor.rows[0].bearing.text() == "+0.0°"


def test_the_monitor_shows_a_doubt_and_a_narrow_band(qt):
    monitor = amlss.status_monitor()
    more = {"bands": np.float32([0, 1, 0.1, 0.01]), "band_sinr_db": np.float32([21, 23])}
    monitor._on_status(status([10, -30], locked=(0, 1), state=["mixture", "locked"], **more))
    monitor.refresh()
    assert [(row.state.text(), row.sinr.text()) for row in monitor.rows] == [
        ("mixture", "SINR 21.0 dB"),
        ("locked", "SINR 23.0 dB in its band, 3.0 dB overall"),
    ]


def test_the_monitor_lists_a_band_and_keeps_a_bearing_through_a_pause(qt, estimator):
    _, ask = estimator
    monitor = amlss.status_monitor()
    band = {
        "frequencies": np.float64([446.1e6, 445.00625e6]),
        "widths": np.float64([180e3, 9e3]),
        "frequency": 446e6,
        "sample_rate": 2.4e6,
    }
    for state, active in (("locked", 1), ("quiet", 0)):
        message = status([10, -30], (1, active), (1, active), state=["locked", state], **band)
        monitor._on_status(ask(message))
        monitor.refresh()
    assert [
        (row.frequency.text(), row.width.text(), row.bearing.text()) for row in monitor.rows
    ] == [
        ("446.10 MHz", "180 kHz", "+10.0°"),
        ("445.0063 MHz", "9.0 kHz", "-30.0°"),
    ]
    assert [moment.sinr_db for moment in monitor.rows[1].history] == [3, None]
    assert not monitor.qwidget().grab().isNull() and not monitor.compass.isHidden()
