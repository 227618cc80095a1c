import csv

import numpy as np
import pytest
from gnuradio.amlss import cli
from matplotlib.image import imread
from scipy.io import wavfile
from scipy.signal import lfilter


def results(folder, name, *options):
    """Runs an experiment; gives a function of method and SNR that returns the measures."""
    assert cli.main(["experiment", name, "-o", str(folder), *map(str, options)]) == 0
    assert imread(folder / f"{name}.png").std() > 0.05
    _, *rows = csv.reader((folder / f"{name}.csv").read_text().splitlines())
    table = {(method, int(snr)): list(map(float, values)) for method, snr, *values in rows}
    return lambda method, snr: table[method, snr]


def test_binary(tmp_path):
    at = results(tmp_path, "binary", "--runs", 2)
    assert 0.05 < at("Oracle", 0)[0] < at("AMLSS as printed (36)", 0)[0] < 0.5
    assert at("Default separator", 10)[0] == pytest.approx(at("Oracle", 10)[0], abs=0.01)
    assert at("Oracle", 30)[0] < 1e-3


def test_array(tmp_path):
    at = results(tmp_path, "array", "--runs", 6)
    assert at("Oracle", 20)[1] == pytest.approx(25.2, abs=0.3)
    assert at("Default separator", 10)[1] > at("Oracle", 10)[1] - 0.3
    assert at("AMLSS with its residual term", 10)[1] > at("AMLSS as printed (36)", 10)[1] + 2
    assert at("AMLSS as printed (36)", 20)[1] == pytest.approx(
        at("Rule (7), same start", 20)[1], abs=1
    )


def test_voices_from_the_users_files(tmp_path, rng):
    files = [tmp_path / f"voice {k}.wav" for k in range(3)]
    for path, rate in zip(files, (8000, 16000, 44100), strict=True):
        syllables = np.repeat(rng.exponential(size=20) ** 2, rate // 10)
        sound = syllables * lfilter([1], [1, -0.9], rng.normal(size=len(syllables)))
        wavfile.write(path, rate, np.column_stack([sound, sound]).astype(np.float32))
    at = results(tmp_path, "voices", "--runs", 1, "--voices", *files)
    assert at("Spectral", 25)[1] > at("Linear oracle", 25)[1] + 3
    assert (tmp_path / "voices_waveforms.png").exists()


def test_mixed(tmp_path):
    at = results(tmp_path, "mixed", "--runs", 1)
    assert at("Non-sparse (the paper's)", 20)[0] < at("FOCUSS, given the matrix", 20)[0]
