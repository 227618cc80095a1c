"""A whole band: how many transmitters come out, how fast, and in how much memory."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from band_scenes import LENGTH, SCENES, Band
from gnuradio import amlss, blocks, filter, gr
from gnuradio.amlss import cli
from timing import REPEATS, Row, block_rate, call_rate, longest_call_ms

TRIALS = 20
CHANNELS = 64


def quality() -> Iterator[Row]:
    for name, make in SCENES.items():
        losses, extra = [], 0
        for seed in range(TRIALS):
            rng = np.random.default_rng([13, seed])
            band = Band(rng, 5, make(rng))
            y = amlss.separate(band.x, method="wideband").sources
            losses += list(band.losses_db(y))
            extra += max(len(y) - len(band.senders), 0)
        yield Row(f"{name}: within 3 dB of the oracle", 100 * np.mean(np.less(losses, 3)), "%")
        yield Row(f"{name}: ports too many", extra / TRIALS, "a scene")


def channeliser_rate(x: np.ndarray, length: int) -> float:
    """Of one pfb_channelizer_ccf for each antenna, which separate nothing."""
    ticks = []
    for _ in range(REPEATS):
        graph, split = gr.top_block(), blocks.stream_to_streams(8, CHANNELS)
        taps = filter.firdes.low_pass(1, CHANNELS, 0.5, 0.2)
        bank = filter.pfb_channelizer_ccf(CHANNELS, taps, 1)
        graph.connect(blocks.vector_source_c(x[0].tolist(), True), blocks.head(8, length), split)
        for channel in range(CHANNELS):
            graph.connect((split, channel), (bank, channel), blocks.null_sink(8))
        graph.run()
        ticks.append(bank.pc_work_time_total())
    return length * gr.high_res_timer_tps() / min(ticks) / len(x) / 1e6


def command_rate(x: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        np.save(path := Path(folder, "x.npy"), x)
        words = ["separate", str(path), "-o", folder, "--overwrite", "--quiet", "--no-picture"]
        return call_rate(lambda: cli.main(words), x.shape[1])


def speed() -> Iterator[Row]:
    rng, length = np.random.default_rng(13), 16 * LENGTH
    x = Band(rng, 5, SCENES["crowded"](rng)).x
    peer = channeliser_rate(x, length)
    for step in (16, 1):
        ours = block_rate(lambda step=step: amlss.wideband_cc(5, 16, step), x, 16, length)  # type: ignore[misc]
        yield Row(f"wideband_cc 5 x 16, decimation {step}", ours, "MS/s", "5 channelisers", peer)
    slowest = longest_call_ms(lambda: amlss.Separator(5, 16, method="wideband", decimation=16), x)
    yield Row("its longest call", slowest, "ms")
    long = np.tile(x, 16)
    for record in (x, long):
        count = record.shape[1]
        rate = call_rate(lambda record=record: amlss.separate(record, method="wideband"), count)  # type: ignore[misc]
        yield Row(f"separate, {count:,} samples", rate)
        yield Row(f"gr_amlss separate, {count:,} samples", command_rate(record))


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def memory() -> Iterator[Row]:
    """Every piece brings new transmitters."""
    rng, separator = np.random.default_rng(13), amlss.Separator(5, 16, 1, "wideband", decimation=16)
    sizes = []
    for _ in range(400):
        separator.process(Band(rng, 5, SCENES["coming_and_going"](rng)).x)
        sizes.append(resident_mb())
    growth = max(sizes[300:]) - max(sizes[100:200])
    yield Row("growth from 50 to 100 million samples of changing traffic", growth, "MB")


def measure() -> Iterator[Row]:
    yield from speed()
    yield from quality()
    yield from memory()
