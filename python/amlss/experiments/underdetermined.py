"""The two experiments of Khor, Woo and Dlay: three real sources on two sensors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import metrics
from ..arrays import separate
from ..recordings import open_capture
from .curves import Measure
from .study import Scores, Study, Waveforms

SPEECH_FOLDER = Path("/usr/share/codec2/wav")
SPEECH_FILES = ("hts1a.wav", "hts2a.wav", "vk5qi.wav")
SPEECH_RATE = 8000
# Bounds the time of a run on long files.
LONGEST_SPEECH_S = 10
# The paper gives no matrix. The columns start evenly spread, give or take this many degrees.
SCATTER_DEG = 10
# Each column turns by this many degrees during the speech.
TURN_DEG = 15
# The SNR of the paper's picture of the waveforms.
PICTURED_SNR_DB = 15
# The paper gives no length. A thousand-odd samples for each parameter of the mixing.
MIXED_SAMPLES = 10_000
# A source that a method leaves silent counts as this, so that it does not swamp the mean.
LOST_DB = -10
MEASURES = (Measure("Performance index"), Measure("Mean SINR (dB)"))


def voices(files: Sequence[Path] = ()) -> Study:
    speech = _load_speech(files)

    def trial(rng: np.random.Generator, snr_db: float) -> Scores:
        return _scores(speech, _separations(rng, speech, snr_db, TURN_DEG)[1])

    def waveforms(rng: np.random.Generator) -> Waveforms:
        x, estimates = _separations(rng, speech, PICTURED_SNR_DB, TURN_DEG)
        resolved = {name: metrics.resolve(speech, y, max_delay=0) for name, y in estimates.items()}
        return {"Voices": speech, f"Sensors, SNR {PICTURED_SNR_DB} dB": x, **resolved}

    title = f"Three voices on two sensors, turning by {TURN_DEG} degrees"
    return Study(title, (5, PICTURED_SNR_DB, 25), 4, MEASURES, trial, waveforms=waveforms)


def mixed() -> Study:
    def trial(rng: np.random.Generator, snr_db: float) -> Scores:
        size = MIXED_SAMPLES
        sources = _unit([rng.laplace(size=size), rng.choice([-1, 1], size), rng.normal(size=size)])
        return _scores(sources, _separations(rng, sources, snr_db, turn_deg=0)[1])

    title = "Laplacian, binary and Gaussian sources on two sensors"
    return Study(title, range(0, 31, 10), 6, MEASURES, trial)


def _unit(signals: Sequence[np.ndarray]) -> np.ndarray:
    rows = np.array(signals, float)
    rows -= rows.mean(1, keepdims=True)
    return rows / rows.std(1, keepdims=True)


def _load_speech(files: Sequence[Path]) -> np.ndarray:
    from scipy.signal import resample_poly

    if not files and not SPEECH_FOLDER.is_dir():
        raise ValueError(
            "the voices experiment needs speech: install Debian's codec2-examples, or give "
            "--voices A.wav B.wav C.wav"
        )
    signals = []
    for path in files or [SPEECH_FOLDER / name for name in SPEECH_FILES]:
        with open_capture(path, format="wav", iq=False) as capture:
            rate = int(capture.sample_rate or SPEECH_RATE)
            mono = capture.read(0, LONGEST_SPEECH_S * rate).mean(0)
        signals.append((path, resample_poly(mono, SPEECH_RATE, rate)))
    length = min(len(signal) for _, signal in signals)
    for path, signal in signals:
        if len(signal) < SPEECH_RATE or not signal[:length].std() > 0:
            raise ValueError(f"{path}: --voices takes files that start with a second of sound")
    return _unit([signal[:length] for _, signal in signals])


def _separations(
    rng: np.random.Generator, sources: np.ndarray, snr_db: float, turn_deg: float
) -> tuple[np.ndarray, Waveforms]:
    """The sensors' signals, in Laplacian noise, and each method's estimate of the sources."""
    count, length = sources.shape
    first = rng.uniform(0, 180) + np.arange(count) * 180 / count
    first += rng.uniform(-SCATTER_DEG, SCATTER_DEG, count)
    angles = np.radians(first + np.linspace(0, turn_deg, length)[:, None])
    mixing = np.stack([np.cos(angles), np.sin(angles)], axis=1)  # samples, sensors, sources
    clean = np.einsum("tmn,nt->mt", mixing, sources)
    variance = np.mean(clean**2) * 10 ** (-snr_db / 10)
    x = clean + rng.laplace(0, np.sqrt(variance / 2), clean.shape)

    covariance = mixing @ mixing.swapaxes(1, 2) + variance * np.eye(2)
    return x, {
        "Amari's overcomplete rule": separate(x, count, "overcomplete").sources,
        "FOCUSS, given the matrix": separate(
            x, count, "focuss", mixing=mixing, noise_variance=variance
        ).sources,
        "Non-sparse (the paper's)": separate(x, count, "nonsparse").sources,
        "Spectral": separate(x, count, "spectral").sources,
        "Linear oracle": np.einsum("tmn,mt->nt", np.linalg.solve(covariance, mixing), x),
    }


def _scores(sources: np.ndarray, estimates: Waveforms) -> Scores:
    return {
        name: (
            metrics.waveform_index(sources, y, max_delay=0),
            metrics.sinr_db(sources, y, max_delay=0).clip(LOST_DB).mean(),
        )
        for name, y in estimates.items()
    }
