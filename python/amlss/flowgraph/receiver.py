"""A PSK receiver to put behind each port of a separator."""

from typing import Any

import numpy as np
from gnuradio import analog, blocks, digital, gr
from gnuradio.filter import fir_filter_ccf, firdes

from ..modulation import EXCESS_BANDWIDTH, PULSE_SYMBOLS

# The level is averaged over this many symbols, which keeps its ripple 40 dB down.
LEVEL_SYMBOLS = 250
# Inputs between the inverse of this and this are levelled; their squares stay within a float.
LEVEL_RANGE = 1e12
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


class _FiniteSamples(gr.sync_block):
    """Replaces NaN, Inf and huge values with zero: one of them would stop the loops for good."""

    def __init__(self) -> None:
        super().__init__("finite_samples", [np.complex64], [np.complex64])

    def work(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        values = inputs[0].view(np.float32)
        outputs[0].view(np.float32)[:] = values
        if not -LEVEL_RANGE < values.min() <= values.max() < LEVEL_RANGE:
            outputs[0].view(np.float32)[~(abs(values) < LEVEL_RANGE)] = 0
        return len(outputs[0])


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
        constellation = (constellation or digital.constellation_dqpsk()).base()
        _check_constellation(np.array(constellation.points()), differential)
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
        self._finite = _FiniteSamples()  # a Python block lives only as long as its reference
        self.connect(self, self._finite)
        samples = self._finite
        if max_offset > PULL_IN / order:
            band_edge = digital.fll_band_edge_cc(
                sps, excess_bw, num_taps, BAND_EDGE_BANDWIDTH / sps
            )
            _limit_frequency(band_edge, max_offset / sps)
            self.connect(self._levelled(samples, sps), band_edge)
            samples = band_edge
        matched = fir_filter_ccf(1, firdes.root_raised_cosine(1, sps, 1, excess_bw, num_taps))
        self.connect(samples, matched)

        timing = digital.symbol_sync_cc(
            digital.TED_GARDNER, sps, timing_bandwidth, 1.0, 1.0, MAX_CLOCK_ERROR * sps, 1
        )
        # Not constellation_receiver_cb, which writes past its output when the stream has tags.
        carrier = digital.costas_loop_cc(carrier_bandwidth, order)
        _limit_frequency(carrier, min(max_offset, PULL_IN / order))
        settles_at = 0 if order == 2 else np.pi / order
        turn = np.angle(constellation.points()[0]) - settles_at
        symbols = blocks.multiply_const_cc(complex(np.exp(1j * turn)))
        self.connect(self._levelled(matched, sps), timing, carrier, symbols, (self, 1))

        decoding = [digital.constellation_decoder_cb(constellation)]
        if differential:
            decoding.append(digital.diff_decoder_bb(order))
        if constellation.apply_pre_diff_code():
            decoding.append(digital.map_bb(np.argsort(constellation.pre_diff_code()).tolist()))
        bits = blocks.unpack_k_bits_bb(order.bit_length() - 1)
        self.connect(symbols, *decoding, bits, self)
        self.connect(bits, blocks.null_sink(gr.sizeof_char))  # so that the port may be left open

    def _levelled(self, samples: Any, sps: float) -> Any:
        """Divides by the RMS level. Unlike a feedback AGC, this cannot wind up on a silent port."""
        level, quotient = blocks.float_to_complex(), blocks.divide_cc()
        rms = blocks.rms_cf(1 / (LEVEL_SYMBOLS * sps))
        self.connect(samples, rms, blocks.add_const_ff(1 / LEVEL_RANGE), level, (quotient, 1))
        limited = blocks.stream_to_vector(gr.sizeof_float, 2)
        parts = blocks.vector_to_stream(gr.sizeof_float, 2)
        self.connect(samples, quotient, parts, analog.rail_ff(-PEAK_LIMIT, PEAK_LIMIT), limited)
        return limited


def _limit_frequency(loop: Any, cycles: float) -> None:
    """Keeps noise from walking a loop so far off that it cannot lock again."""
    loop.set_max_freq(2 * np.pi * cycles)
    loop.set_min_freq(-2 * np.pi * cycles)


def _check_constellation(points: np.ndarray, differential: bool) -> None:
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
