"""The joint detector above one sample per symbol."""

import json

import numpy as np
import pytest
from flowgraphs import stream
from gnuradio import amlss
from gnuradio.amlss import cli
from gnuradio.amlss.batch import separation
from scenes import QAM16, gaussian, ula, waveforms
from shaped_scenes import Sender, crowd, psk, true_sinr_db


def streamed(scene, x=None, count=3, piece=None):
    x = scene.x if x is None else x
    separator = amlss.Separator(len(x), count, method="joint", **scene.options)
    x = np.pad(x, ((0, 0), (0, separator.latency)))
    piece = piece or x.shape[1]
    y = np.hstack([separator.process(x[:, at : at + piece]) for at in range(0, x.shape[1], piece)])
    return y[:, separator.latency :]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("3 on 2", {}),
        ("3 on 2", {"offset": 0}),
        ("3 on 2", {"snr_db": 70}),
        ("3 on 2", {"excess": 0.2}),
        ("3 on 2", {"excess": 1}),
        ("3 on 2", {"order": 8, "snr_db": 28, "symbols": 4500}),
        ("4 on 2", {"symbols": 4500}),
        ("4 on 2", {"order": 2, "snr_db": 15}),
        ("6 on 4", {"symbols": 4500}),
        ("2 on 1", {}),
    ],
)
def test_most_records_come_out_from_their_first_symbol(rng, name, settings):
    failures = 0
    for sps in (2, 2.7, 4):
        scene = crowd(rng, name, sps, **settings)
        result = scene.separate(len(scene.senders))
        failures += not (scene.errors(result.sources) < 0.005 and result.converged)
    assert failures <= 1


def test_the_sources_are_counted_and_described(rng):
    scene = crowd(rng, sps=5.5)
    result = scene.separate()
    ports = scene.table(result.sources).argmin(1)
    assert len(result.sources) == 3 and result.converged and result.model_fit > 0.9
    for sender, column, port in zip(scene.senders, scene.mixing.T, ports, strict=True):
        cycles = np.angle(sender.carrier[1] / sender.carrier[0]) / (2 * np.pi)
        assert result.bands[port] == pytest.approx([cycles, 1.35 / 5.5], abs=2e-4)
        assert abs(np.vdot(result.mixing[:, port], column)) == pytest.approx(
            np.vdot(column, column).real, rel=0.05
        )
        truth = true_sinr_db(scene.sources, result.sources[port])
        assert result.sinr_db[port] == pytest.approx(truth, abs=1.5)


def test_the_block_follows_clocks_and_drifting_carriers(rng):
    scene = crowd(rng, sps=2.5, symbols=20_000)
    time = np.linspace(0, 1, scene.x.shape[1])
    for sender in scene.senders:  # by up to 0.001 cycles a symbol
        sweep = np.exp(2j * np.pi * rng.uniform(-10, 10) * time**2)
        sender.samples, sender.carrier = sender.samples * sweep, sender.carrier * sweep
    block = amlss.joint_detector_cc(2, 4, psk(4).tolist(), samples_per_symbol=2.5)
    y = np.roll(stream(block, scene.x, 4), -block.latency(), axis=1)
    assert scene.errors(y, 5000, -400) < 0.002
    assert sorted(block.status().state) == ["idle", "locked", "locked", "locked"]


def test_outputs_do_not_depend_on_the_calls(rng):
    scene = crowd(rng, sps=2.3)
    whole = streamed(scene)
    assert whole.any() and np.array_equal(whole, streamed(scene, piece=333))


@pytest.mark.parametrize("whole", [True, False])
def test_a_transmitter_leaves_and_returns_to_its_port(rng, whole):
    scene = crowd(rng, sps=2, symbols=24_000)
    scene.senders[1].samples[2 * 6000 : 2 * 15_000] = 0
    y = scene.separate(3).sources if whole else streamed(scene)
    before, during, after = (
        scene.table(y, *s) for s in ((4500, 5800), (7000, 14_500), (21_000, -20))
    )
    ports = before.argmin(1)
    assert max(before[range(3), ports].max(), after[range(3), ports].max()) < 0.01
    assert during[[0, 2], ports[[0, 2]]].max() < 0.01
    assert not y[ports[1], 2 * 12_000 : 2 * 14_500].any()


def test_a_retune_finds_the_same_ports(rng):
    scene = crowd(rng, sps=2, symbols=12_000)
    separator = amlss.Separator(2, 3, method="joint", **scene.options)
    head = separator.process(scene.x[:, :12_000])
    separator.reacquire()
    tail = separator.process(scene.x[:, 12_000:] * np.array([[1j], [-0.5]]))
    y = np.roll(np.hstack([head, tail]), -separator.latency, axis=1)
    ports = scene.table(y, 4500, 5500).argmin(1)
    assert scene.table(y, 10_500, -400)[range(3), ports].max() < 0.01


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30, 300, 0])
def test_faulty_samples_cost_only_their_surroundings(rng, fault):
    scene = crowd(rng, sps=2, symbols=8000)
    x = scene.x
    x[:, 10_000:10_040] = fault
    y = scene.separate(3, x).sources
    assert abs(y.view(np.float32)).max() <= 22
    ports = scene.table(y, 20, 4500).argmin(1)
    assert scene.table(y, 5500, -20)[range(3), ports].max() < 0.005


@pytest.mark.parametrize("level", [1e-20, 1e20])
def test_level_dc_and_a_dead_antenna_do_not_matter(rng, level):
    scene = crowd(rng)
    x = np.vstack([(scene.x + 2 - 1j) * [[1], [0.1]], np.zeros(scene.x.shape[1])]) * level
    result = scene.separate(3, x)
    assert scene.errors(result.sources) < 0.005 and result.bad_antennas == [2]


def test_an_echo_is_no_transmitter(rng):
    scene = crowd(rng, snr_db=30)
    source = scene.sources[0]
    x = ula(2, (0, 40)) @ np.array([source, 0.4 * np.roll(source, 7)]) + scene.noise
    assert len(scene.separate(x=x).sources) == 1


def test_a_tone_is_no_transmitter(rng):
    scene = crowd(rng, sps=2)
    tone = np.exp(0.3j * np.arange(scene.x.shape[1]))
    x = ula(2, (0, 40)) @ np.array([scene.sources[0], tone]) + scene.noise
    assert len(scene.separate(x=x).sources) == 1


def test_a_lock_is_honest_in_noise_and_in_too_large_a_crowd(rng):
    for name, snr_db, count in [
        ("3 on 2", 3, 3),
        ("3 on 2", 9, 3),
        ("4 on 2", 12, 4),
        ("4 on 2", 20, 3),
    ]:
        scene = crowd(rng, name, 2, snr_db=snr_db)
        result = scene.separate(count)
        for port in np.flatnonzero(result.locked):
            assert result.sinr_db[port] < true_sinr_db(scene.sources, result.sources[port]) + 4


def test_other_signals_fit_poorly(rng):
    scene = crowd(rng, sps=3)
    unsuited = {
        "noise": gaussian(rng, 3, 9000),
        "fm": waveforms(rng, ["fm"] * 3, 9000),
        "another rate": np.array([Sender(rng, 4000, 2.5, psk(4)).samples[:9000] for _ in range(3)]),
        "16-QAM": np.array([Sender(rng, 3000, 3, QAM16 / QAM16.std()).samples for _ in range(3)]),
    }
    for name, sources in unsuited.items():
        result = scene.separate(3, scene.mixing @ sources + scene.noise)
        assert result.model_fit < 0.35 and not result.converged, name


@pytest.mark.parametrize("length", [2, 100, 700, 1500])
def test_short_records_are_safe(rng, length):
    scene = crowd(rng, symbols=400)
    y = scene.separate(3, scene.x[:, :length]).sources
    assert y.shape == (3, length) and np.isfinite(y).all()


@pytest.mark.parametrize(("order", "snr_db"), [(2, 15), (4, 20)])
def test_a_survey_finds_the_settings(rng, order, snr_db):
    sps = rng.uniform(2.2, 6)
    survey = amlss.survey_psk(crowd(rng, sps=sps, symbols=6000, order=order, snr_db=snr_db).x)
    assert survey.samples_per_symbol == pytest.approx(sps, rel=2e-4)
    assert (len(survey.constellation), survey.num_sources) == (order, 3)
    assert amlss.survey_psk(gaussian(rng, 2, 20_000)) is None


@pytest.mark.parametrize("whole", [True, False])
def test_the_command_line_counts_and_separates(rng, tmp_path, capsys, monkeypatch, whole):
    scene = crowd(rng, sps=2.5, symbols=6000)
    np.save(tmp_path / "x.npy", scene.x)
    if not whole:
        monkeypatch.setattr(separation, "WHOLE_SAMPLES", 1 << 14)
    options = "--method joint --constellation qpsk --samples-per-symbol 2.5 --json --no-picture"
    arguments = ["separate", str(tmp_path / "x.npy"), "-o", str(tmp_path / "out"), *options.split()]
    assert cli.main(arguments) == 0
    assert [s["locked"] for s in json.loads(capsys.readouterr().out)["sources"]] == [True] * 3
    y = [np.fromfile(path, np.complex64) for path in (tmp_path / "out").glob("*.sigmf-data")]
    assert scene.errors(y) < 0.005


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ((2, 3, psk(4), 1.5), "from 2 to 64"),
        ((2, 3, psk(4), np.nan), "from 2 to 64"),
        ((2, 3, psk(4), 4, 0), "excess_bw"),
        ((2, 9, psk(4), 4), "num_sources"),
        ((2, 3, QAM16, 4), "BPSK, QPSK or 8-PSK"),
        ((2, 3, [0, 0], 4), "BPSK, QPSK or 8-PSK"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        amlss.joint_detector_cc(*settings)
