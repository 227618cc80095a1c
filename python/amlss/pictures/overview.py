"""One page on a separated recording: waterfall, spectra, quality, activity and each signal."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ..batch.findings import Findings
from ..batch.sources import LOCKED
from ..recordings import Capture
from . import plots, symbols, waterfall

# Enough to show a symbol clock, and too few for a carrier to wander far.
EXCERPT_SAMPLES = 8192
# An excerpt then averages 63 spectra, which leaves half a decibel of ripple.
FFT_SIZE = 256
# A few dozen swings of an FM signal's frequency.
SWEEP_SAMPLES = 300
# More spectra than this get no legend; their colours match the other panels.
LEGEND_ENTRIES = 7
# The shape of the space that the constellations share.
COLUMNS_PER_ROW = 5
# The sources after these appear only in the bars.
MAX_TRACES = 32


def draw(path: Path, capture: Capture, found: Findings, title: str) -> None:
    sources = found.sources[:MAX_TRACES]
    excerpts = [source.excerpt(EXCERPT_SAMPLES) for source in sources]
    middle = max(capture.length - EXCERPT_SAMPLES, 0) // 2, EXCERPT_SAMPLES
    antenna = min(set(range(capture.num_antennas)) - set(found.bad_antennas), default=0)
    is_band = found.choice.method == "wideband"
    before = capture.read(*(middle if is_band or not excerpts else excerpts[0]))[antenna]
    traces = [(f"antenna {antenna}", plots.INPUT_COLOUR, plots.normalised(before))]
    for port, (source, span) in enumerate(zip(sources, excerpts, strict=True)):
        samples = plots.normalised(source.recording.read(*span))
        traces.append((source.recording.name, plots.colour(port), samples))

    figure = plots.new_figure(11.7, 9.6, title)
    top = figure.add_gridspec(
        2, 2, left=0.07, right=0.97, top=0.92, bottom=0.47, hspace=0.5, width_ratios=(3, 2)
    )
    waterfall.draw(figure.add_subplot(top[:, 0] if is_band else top[0, 0]), capture, sources)
    if is_band:
        traces = traces[1:] or traces
    else:
        _spectra(figure.add_subplot(top[1, 0]), traces, capture)
    _quality(figure.add_subplot(top[0, 1]), found)
    _activity(figure.add_subplot(top[1, 1]), found, capture)

    rows = math.ceil(math.sqrt(len(traces) / COLUMNS_PER_ROW))
    columns = max(math.ceil(len(traces) / rows), 3)
    bottom = figure.add_gridspec(
        rows, columns, left=0.05, right=0.97, top=0.37, bottom=0.04, hspace=0.5
    )
    for place, (name, colour, samples) in enumerate(traces):
        axes = figure.add_subplot(bottom[place])
        if capture.real:
            axes.plot(samples.real, color=colour, linewidth=0.4)
            axes.set_title(name, fontsize=10)
        elif colour != plots.INPUT_COLOUR and (sweep := symbols.frequency_of(samples)) is not None:
            axes.plot(sweep[:SWEEP_SAMPLES], color=colour, linewidth=0.6)
            axes.set_title(
                name + ("\nfrequency against time" if rows == 1 else ", FM"), fontsize=10, y=1
            )
            axes.set(xticks=(), yticks=(), box_aspect=1)
        else:
            is_source = colour != plots.INPUT_COLOUR
            points, per_symbol = symbols.recover(samples) if is_source else (samples, None)
            if per_symbol and rows == 1:
                name += f"\n{per_symbol:.3g} samples per symbol"
            plots.constellation(axes, points, name, colour)
        if rows > 1:
            axes.set(xticks=(), yticks=())
    plots.save(figure, path)


def _spectra(axes: Any, traces: list[tuple[str, str, np.ndarray]], capture: Capture) -> None:
    rate = capture.sample_rate
    offsets = np.fft.fftshift(np.fft.fftfreq(FFT_SIZE, 1e3 / rate if rate else 1))
    shown = slice(FFT_SIZE // 2 if capture.real else 0, None)
    for name, colour, samples in traces:
        padded = np.pad(samples, (0, max(FFT_SIZE - len(samples), 0)))
        frames = np.lib.stride_tricks.sliding_window_view(padded, FFT_SIZE)[:: FFT_SIZE // 2]
        power = np.mean(abs(np.fft.fft(frames * np.hanning(FFT_SIZE))) ** 2, axis=0)
        power_db = 10 * np.log10(np.fft.fftshift(power) / (power.mean() or 1) + 1e-9)
        axes.plot(offsets[shown], power_db[shown], color=colour, linewidth=1, label=name)
    centre = capture.segments[0].frequency
    label = f"Offset from {centre / 1e6:.9g} MHz" if centre else "Frequency"
    axes.set(xlabel=f"{label} ({'kHz' if rate else 'cycles per sample'})", ylabel="dB")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, -20), max(high, 10))  # so that a flat spectrum looks flat
    axes.set_title("Spectra, each at unit power", y=1)
    axes.grid(alpha=0.3)
    if len(traces) <= LEGEND_ENTRIES:
        axes.legend(loc="upper right", fontsize=8, ncol=3)


def _quality(axes: Any, found: Findings) -> None:
    for port, source in enumerate(found.sources):
        quality = source.quality
        sinr_db = quality.band_sinr_db if found.choice.method == "wideband" else quality.sinr_db
        if sinr_db is not None:
            locked = source.state == LOCKED
            axes.barh(port, sinr_db, color=plots.colour(port), alpha=0.8 if locked else 0.25)
            text = f" {sinr_db:.1f}" + ("" if locked else f", {source.state}")
            axes.text(0, port, text, va="center", fontsize=min(9, 70 / len(found.sources)))
    _port_axis(axes, found, f"Estimated SINR (dB); model fit {found.model_fit:.2f}")


def _activity(axes: Any, found: Findings, capture: Capture) -> None:
    unit = 1 / (capture.sample_rate or 1)
    for port, source in enumerate(found.sources):
        bars = [(start * unit, (stop - start) * unit) for start, stop in source.spans]
        axes.broken_barh(bars, (port - 0.4, 0.8), color=plots.colour(port), alpha=0.8)
    axes.set(
        xlim=(0, capture.length * unit), xlabel="Time (s)" if capture.sample_rate else "Sample"
    )
    axes.locator_params("x", nbins=5)
    _port_axis(axes, found, "On the air")


def _port_axis(axes: Any, found: Findings, title: str) -> None:
    count = max(len(found.sources), 1)
    axes.set(
        ylim=(count - 0.5, -0.5), yticks=range(0, count, math.ceil(count / 6)), ylabel="Source"
    )
    axes.set_title(title, y=1)
