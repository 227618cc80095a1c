"""A PSK receiver to put behind each port of a separator."""

from typing import Any

import numpy as np
from gnuradio import analog, blocks, digital, gr
from gnuradio.filter import fir_filter_ccf, firdes

from .. import amlss_python
from ..modulation import EXCESS_BANDWIDTH, PULSE_SYMBOLS

# The level is averaged over this many symbols, which keeps its ripple 40 dB down.
LEVEL_SYMBOLS = 250
# Added to the level, so that silence is not divided by zero. Its square is still a float.
LEAST_LEVEL = 1e-12
# Times the RMS level. No pulse shape reaches it, and symbol_sync_cc hangs on far larger jumps.
PEAK_LIMIT = 2.5
# The symbol clock may be off by this share. A tight limit keeps noise from dragging it away.
MAX_CLOCK_ERROR = 0.002
# In cycles per symbol, over the number of points: what the carrier loop pulls in by itself.
PULL_IN = 0.08
# In radians per symbol. It settles in 2,000 symbols; a wider loop adds phase noise.
BAND_EDGE_BANDWIDTH = 0.04
# Phases closer than this, in radians, are the same point.
PHASE_TOLERANCE = 1e-3
# The matched filter decimates to between this and twice it. The timing loop steps in samples, so
# with far more it cannot follow the clock; with 2, the highest MER is 4 dB lower.
TIMING_SAMPLES_PER_SYMBOL = 4
# VOLK's dot product takes this many taps at a time, and the rest one by one.
TAPS_PER_STEP = 16
# Each inner block has a thread. With the default of 8192, waking them takes a quarter of the time.
BUFFER_ITEMS = 65536


class psk_receiver(gr.hier_block2):
    """Matched filter, timing and carrier recovery, and decoding of BPSK, QPSK or 8-PSK.

    Output 0 has one bit per byte, and output 1 the symbols at unit power. It undoes GNU Radio's
    Constellation Modulator, at any input level. `max_offset` is the largest carrier offset in
    cycles per symbol; the bandwidths are in radians per symbol.
    """

    def __init__(
        self,
        constellation: Any = None,
        samples_per_symbol: float = 4,
        excess_bw: float = EXCESS_BANDWIDTH,
        differential: bool = True,
        max_offset: float = 0.01,
        timing_bandwidth: float = 0.02,
        carrier_bandwidth: float = 0.04,
    ) -> None:
        if constellation is None:
            constellation = digital.constellation_dqpsk()
        _check_constellation(constellation, differential)
        for name, value, low, high in (
            ("samples_per_symbol", samples_per_symbol, 2, 256),
            ("excess_bw", excess_bw, 0.1, 1),
            ("max_offset", max_offset, 0, 0.25),
            ("timing_bandwidth", timing_bandwidth, 1e-4, 0.2),
            ("carrier_bandwidth", carrier_bandwidth, 1e-4, 0.2),
        ):
            if not low <= value <= high:
                raise ValueError(f"{name} must be from {low} to {high}, not {value}")
        super().__init__(
            "psk_receiver",
            gr.io_signature(1, 1, gr.sizeof_gr_complex),
            gr.io_signature.makev(2, 2, [gr.sizeof_char, gr.sizeof_gr_complex]),
        )

        sps, order = samples_per_symbol, constellation.arity()
        num_taps = int(PULSE_SYMBOLS * sps) | 1
        # An ideal channel only replaces NaN and Inf, one of which would stop the loops for good.
        samples = self._chain(self, amlss_python.ula_channel_cc(1, [0], snr_db=np.inf))
        if max_offset > PULL_IN / order:
            band_edge = digital.fll_band_edge_cc(
                sps, excess_bw, num_taps, BAND_EDGE_BANDWIDTH / sps
            )
            _limit_frequency(band_edge, max_offset / sps)
            samples = self._chain(self._levelled(samples, sps), band_edge)

        pulse = list(firdes.root_raised_cosine(1, sps, 1, excess_bw, num_taps))
        decimation = max(int(sps / TIMING_SAMPLES_PER_SYMBOL), 1)
        matched = fir_filter_ccf(decimation, pulse + [0] * (-num_taps % TAPS_PER_STEP))
        sps /= decimation
        timing = digital.symbol_sync_cc(
            digital.TED_GARDNER, sps, timing_bandwidth, 1.0, 1.0, MAX_CLOCK_ERROR * sps, 1
        )
        # Not constellation_receiver_cb, which writes past its output when the stream has tags.
        carrier = digital.costas_loop_cc(carrier_bandwidth, order)
        _limit_frequency(carrier, min(max_offset, PULL_IN / order))
        symbols = self._chain(self._levelled(self._chain(samples, matched), sps), timing, carrier)
        settles_at = 0 if order == 2 else np.pi / order
        turn = np.angle(constellation.points()[0]) - settles_at
        if abs(turn) > PHASE_TOLERANCE:
            symbols = self._chain(symbols, blocks.multiply_const_cc(complex(np.exp(1j * turn))))
        self.connect(symbols, (self, 1))

        bits = self._chain(symbols, *_decoders(constellation.base(), differential))
        self.connect(bits, self)
        self.connect(bits, blocks.null_sink(gr.sizeof_char))  # so that the port may be left open

    def _chain(self, source: Any, *stages: Any) -> Any:
        """Connects the stages in a row behind `source`, and returns the last."""
        for stage in stages:
            stage.set_min_output_buffer(0, BUFFER_ITEMS)
        self.connect(source, *stages)
        return stages[-1]

    def _levelled(self, samples: Any, sps: float) -> Any:
        """Divides by the RMS level. Unlike a feedback AGC, this cannot wind up on a silent port."""
        level = self._chain(
            samples,
            blocks.rms_cf(1 / (LEVEL_SYMBOLS * sps)),
            blocks.add_const_ff(LEAST_LEVEL),
            blocks.float_to_complex(),
        )
        quotient = blocks.divide_cc()
        self.connect(level, (quotient, 1))
        return self._chain(
            samples,
            quotient,
            blocks.vector_to_stream(gr.sizeof_float, 2),
            analog.rail_ff(-PEAK_LIMIT, PEAK_LIMIT),
            blocks.stream_to_vector(gr.sizeof_float, 2),
        )


def _decoders(constellation: Any, differential: bool) -> list[Any]:
    """The blocks that turn symbols into bits."""
    order = constellation.arity()
    stages = [digital.constellation_decoder_cb(constellation)]
    if differential:
        stages.append(digital.diff_decoder_bb(order))
    if constellation.apply_pre_diff_code():
        stages.append(digital.map_bb(np.argsort(constellation.pre_diff_code()).tolist()))
    return [*stages, blocks.unpack_k_bits_bb(order.bit_length() - 1)]


def _limit_frequency(loop: Any, cycles: float) -> None:
    """Keeps noise from walking a loop so far off that it cannot lock again."""
    loop.set_max_freq(2 * np.pi * cycles)
    loop.set_min_freq(-2 * np.pi * cycles)


def _check_constellation(constellation: Any, differential: bool) -> None:
    if not isinstance(constellation, digital.constellation):
        raise ValueError("constellation must be an object such as digital.constellation_dqpsk()")
    points = np.array(constellation.points())
    order = len(points)
    turns = np.exp(2j * np.pi * np.arange(order) / order)
    relative = points / points[0]
    if order not in (2, 4, 8) or abs(relative[:, None] - turns).min(0).max() > PHASE_TOLERANCE:
        raise ValueError("constellation must be BPSK, QPSK or 8-PSK")
    in_turn = min(abs(relative - way).max() for way in (turns, turns.conj())) < PHASE_TOLERANCE
    if differential and not in_turn:
        raise ValueError(
            "differential coding needs a constellation whose points go round the circle in order: "
            "use constellation_dqpsk or constellation_8psk_natural at both ends"
        )
