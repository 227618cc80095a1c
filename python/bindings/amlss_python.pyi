from __future__ import annotations
import gnuradio.gr.gr_python
import numpy
import typing
__all__: list[str] = ['Aligner', 'Channel', 'Score', 'Status', 'align_cc', 'amlss_cc', 'burst_separator_c', 'constant_envelope_cc', 'easi_cc', 'joint_detector_cc', 'natural_gradient_cc', 'nonsparse_cc', 'nonsparse_ff', 'sample_rule_block', 'scorer_c', 'separator_block', 'separator_cc', 'spectral_cc', 'spectral_ff', 'ula_channel_cc', 'wideband_cc']
class Status:
    """
    What a separator knows about the scene.
    """
    @property
    def active(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.bool_]]:
        ...
    @property
    def bad_antennas(self) -> list[int]:
        ...
    @property
    def band_sinr_db(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.float32]]:
        ...
    @property
    def bands(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.float32]]:
        ...
    @property
    def demixing(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        ...
    @property
    def locked(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.bool_]]:
        ...
    @property
    def mixing(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        ...
    @property
    def model_fit(self) -> float:
        ...
    @property
    def sinr_db(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.float32]]:
        ...
    @property
    def source_ids(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.int32]]:
        ...
    @property
    def state(self) -> list[str]:
        ...
class _Engine:
    def frozen(self) -> bool:
        ...
    def latency(self) -> int:
        ...
    def pin_column(self, arg0: int, arg1: list[complex]) -> None:
        ...
    def pin_frequency(self, arg0: int, arg1: float | None) -> None:
        ...
    def process(self, arg0: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        ...
    def process_record(self, arg0: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        ...
    def reacquire(self) -> None:
        ...
    def reset(self) -> None:
        ...
    def set_demixing(self, arg0: list[list[complex]]) -> None:
        ...
    def set_frozen(self, arg0: bool) -> None:
        ...
    def set_tracing(self, arg0: bool) -> None:
        ...
    def status(self) -> Status:
        ...
    def take_decisions(self) -> list[tuple[int, str, int, list[tuple[str, int, float]], int, int, float]]:
        ...
    def take_events(self) -> list[tuple[int, int, bool, int]]:
        ...
class separator_block(gnuradio.gr.gr_python.sync_block, gnuradio.gr.gr_python.block, gnuradio.gr.gr_python.basic_block):
    """
    What all separator blocks share.
    """
    def demixing(self) -> list[list[complex]]:
        """
        Ports x (antennas * taps).
        """
    def frozen(self) -> bool:
        ...
    def latency(self) -> int:
        """
        Samples by which the outputs lag.
        """
    def locked(self) -> list[bool]:
        """
        Each port's lock.
        """
    def mixing(self) -> list[list[complex]]:
        """
        Antennas x ports.
        """
    def reset(self) -> None:
        """
        Forget all that was learned.
        """
    def set_demixing(self, weights: list[list[complex]]) -> None:
        """
        Load weights in the form that demixing() returns.
        """
    def set_flush(self, flush: bool) -> None:
        """
        When the input ends, put out the last latency() samples too.
        """
    def set_frozen(self, frozen: bool) -> None:
        """
        Stop or resume learning.
        """
    def set_status_interval(self, samples: int) -> None:
        ...
    def sinr_db(self) -> list[float]:
        """
        Each port's estimated SINR.
        """
    def status(self) -> Status:
        """
        All that the block knows, at one instant.
        """
class separator_cc(separator_block):
    """
    Separates co-channel transmitters blindly, with nothing to tune.
    """
    def __init__(self, num_antennas: int, num_sources: int, num_taps: int = 1, lookahead: int = 0, rest: bool = False) -> None:
        ...
    def pin_column(self, port: int, column: list[complex]) -> None:
        """
        Keep a port for the transmitter with a mixing column; [] takes the pin away.
        """
class wideband_cc(separator_block):
    """
    Gives every transmitter in a band a port of its own.
    """
    def __init__(self, num_antennas: int, num_sources: int, decimation: int = 1, sample_rate: float = 1.0, frequency: float = 0.0, lookahead: int = 36864) -> None:
        ...
    def frequencies(self) -> list[float]:
        """
        Each port's, in hertz.
        """
    def pin_column(self, port: int, column: list[complex]) -> None:
        """
        Keep a port for the transmitter with a mixing column; [] takes the pin away.
        """
    def pin_frequency(self, port: int, hertz: float | None) -> None:
        """
        Keep a port for the transmitter at a frequency; None takes the pin away.
        """
    def set_frequency(self, hertz: float) -> None:
        """
        Say what the radio is tuned to, if it sends no rx_freq tags.
        """
    def set_pinned_frequencies(self, hertz: list[float]) -> None:
        """
        Pin the first ports to these frequencies, and free the others.
        """
    def set_sample_rate(self, hertz: float) -> None:
        ...
    def widths(self) -> list[float]:
        """
        Each port's, in hertz.
        """
class _WidebandEngine(_Engine):
    def analyse(self, arg0: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> list[tuple[int, int, float, int, numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]]]:
        ...
    def finish(self) -> None:
        ...
    def frame_size(self) -> int:
        ...
    def process(self, arg0: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        ...
    def set_frequency(self, arg0: float) -> None:
        ...
class sample_rule_block(separator_block):
    """
    A separator that learns after every sample, at a fixed rate.
    """
    def learning_rate(self) -> float:
        ...
    def set_learning_rate(self, rate: float) -> None:
        ...
class amlss_cc(sample_rule_block):
    """
    Sample-by-sample AMLSS.
    """
    def __init__(self, num_antennas: int, num_sources: int, learning_rate: float = 0.01, initial_mixing: list[list[complex]] = [], track_subspace: bool = True, score: str = 'sub_gaussian') -> None:
        ...
class natural_gradient_cc(sample_rule_block):
    """
    The natural gradient rule on the demixing matrix.
    """
    def __init__(self, num_antennas: int, num_sources: int, learning_rate: float = 0.01, initial_mixing: list[list[complex]] = [], score: str = 'sub_gaussian') -> None:
        ...
class easi_cc(sample_rule_block):
    """
    Equivariant adaptive separation (EASI).
    """
    def __init__(self, num_antennas: int, num_sources: int, learning_rate: float = 0.01, initial_mixing: list[list[complex]] = [], score: str = 'sub_gaussian') -> None:
        ...
class ula_channel_cc(gnuradio.gr.gr_python.sync_block):
    """
    Simulates an array: one input per angle, one output per antenna.
    """
    def __init__(self, num_antennas: int, angles_deg: list[float], snr_db: float = 20, spacing: float = 0.5, seed: int = 0, positions: list[list[float[2]]] = [], oracle: bool = False) -> None:
        ...
    def angles(self) -> list[float]:
        """
        Where the sources are now, in degrees.
        """
    def latency(self) -> int:
        """
        Samples that fractional delays and clocks add to every delay.
        """
    def mixing(self) -> list[list[complex]]:
        """
        Antennas x sources: the direct paths' true gains now.
        """
    def set_adc(self, full_scales: list[float], bits: list[float] = []) -> None:
        """
        Clip I and Q and, with bits, quantise them.
        """
    def set_angle_rates(self, degrees_per_sample: list[float]) -> None:
        ...
    def set_angles(self, angles_deg: list[float]) -> None:
        ...
    def set_antenna_delays(self, samples: list[float]) -> None:
        ...
    def set_antenna_gains_db(self, gains_db: list[float]) -> None:
        """
        They scale the noise too. -inf is a dead antenna.
        """
    def set_antenna_phases_deg(self, phases_deg: list[float]) -> None:
        ...
    def set_carrier_offsets(self, cycles_per_sample: list[float]) -> None:
        ...
    def set_clock_offsets_ppm(self, ppm: list[float]) -> None:
        ...
    def set_dc_offsets(self, offsets: list[complex]) -> None:
        ...
    def set_delay_profiles(self, names: list[str]) -> None:
        """
        flat, EPA, EVA or ETU. They need a sample rate.
        """
    def set_echoes(self, echoes: list[tuple[int, float, float, complex]]) -> None:
        """
        Further paths, each (source, angle in degrees, delay, complex gain).
        """
    def set_fading(self, dopplers: list[float], k_factors: list[float] = [], spreads_deg: list[float] = []) -> None:
        """
        By default Rayleigh, and independent between antennas. No dopplers end it.
        """
    def set_flush(self, flush: bool) -> None:
        """
        When the input ends, put out the last latency() samples too.
        """
    def set_impulse_power_db(self, power_db: float) -> None:
        ...
    def set_impulse_rate(self, per_sample: float) -> None:
        ...
    def set_iq_imbalance(self, gains_db: list[float], phases_deg: list[float] = []) -> None:
        ...
    def set_sample_rate(self, hertz: float) -> None:
        """
        Rates are then per second and delays in seconds, not in samples. Call it first.
        """
    def set_snr_db(self, snr_db: float) -> None:
        """
        inf turns the noise off.
        """
    def set_source_gains_db(self, gains_db: list[float]) -> None:
        """
        -inf turns a source off.
        """
    def snr_db(self) -> float:
        ...
class Channel:
    """
    ula_channel_cc for arrays.
    """
    def __init__(self, num_antennas: int, angles_deg: list[float], snr_db: float = 20, spacing: float = 0.5, seed: int = 0, positions: list[list[float[2]]] = [], oracle: bool = False) -> None:
        ...
    def angles(self) -> list[float]:
        """
        Where the sources are now, in degrees.
        """
    def latency(self) -> int:
        """
        Samples that fractional delays and clocks add to every delay.
        """
    def mixing(self) -> list[list[complex]]:
        """
        Antennas x sources: the direct paths' true gains now.
        """
    def process(self, sources: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        """
        The next (sources, samples) in; (antennas, samples) out, and any oracle's rows.
        """
    def set_adc(self, full_scales: list[float], bits: list[float] = []) -> None:
        """
        Clip I and Q and, with bits, quantise them.
        """
    def set_angle_rates(self, degrees_per_sample: list[float]) -> None:
        ...
    def set_angles(self, angles_deg: list[float]) -> None:
        ...
    def set_antenna_delays(self, samples: list[float]) -> None:
        ...
    def set_antenna_gains_db(self, gains_db: list[float]) -> None:
        """
        They scale the noise too. -inf is a dead antenna.
        """
    def set_antenna_phases_deg(self, phases_deg: list[float]) -> None:
        ...
    def set_carrier_offsets(self, cycles_per_sample: list[float]) -> None:
        ...
    def set_clock_offsets_ppm(self, ppm: list[float]) -> None:
        ...
    def set_dc_offsets(self, offsets: list[complex]) -> None:
        ...
    def set_delay_profiles(self, names: list[str]) -> None:
        """
        flat, EPA, EVA or ETU. They need a sample rate.
        """
    def set_echoes(self, echoes: list[tuple[int, float, float, complex]]) -> None:
        """
        Further paths, each (source, angle in degrees, delay, complex gain).
        """
    def set_fading(self, dopplers: list[float], k_factors: list[float] = [], spreads_deg: list[float] = []) -> None:
        """
        By default Rayleigh, and independent between antennas. No dopplers end it.
        """
    def set_impulse_power_db(self, power_db: float) -> None:
        ...
    def set_impulse_rate(self, per_sample: float) -> None:
        ...
    def set_iq_imbalance(self, gains_db: list[float], phases_deg: list[float] = []) -> None:
        ...
    def set_sample_rate(self, hertz: float) -> None:
        """
        Rates are then per second and delays in seconds, not in samples. Call it first.
        """
    def set_snr_db(self, snr_db: float) -> None:
        """
        inf turns the noise off.
        """
    def set_source_gains_db(self, gains_db: list[float]) -> None:
        """
        -inf turns a source off.
        """
    def skip(self, samples: int) -> None:
        """
        Move the carriers, the sources and the fading on, as that many samples would.
        """
    def snr_db(self) -> float:
        ...
class Score:
    """
    How well one sent signal came out.
    """
    def __repr__(self) -> str:
        ...
    @property
    def bit_error_rate(self) -> float:
        ...
    @property
    def bit_errors(self) -> int:
        ...
    @property
    def bits(self) -> int:
        ...
    @property
    def delay(self) -> float:
        """
        In samples.
        """
    @property
    def port(self) -> int:
        """
        -1 for none.
        """
    @property
    def port_changes(self) -> int:
        ...
    @property
    def sinr_db(self) -> float:
        ...
    @property
    def symbol_error_rate(self) -> float:
        ...
    @property
    def symbol_errors(self) -> int:
        ...
    @property
    def symbols(self) -> int:
        ...
class scorer_c(gnuradio.gr.gr_python.block, gnuradio.gr.gr_python.basic_block):
    """
    Scores a separator. The inputs are the sent signals, then its ports.
    """
    def __init__(self, num_sources: int, num_ports: int, constellation: list[complex] = [], samples_per_symbol: int = 1, excess_bw: float = 0.35, max_delay: int = 4096, piece: int = 0, skip: int = 0, print_report: bool = False) -> None:
        ...
    def report(self) -> str:
        """
        Those scores as a table.
        """
    def reset(self) -> None:
        """
        Score only what comes from now on.
        """
    def scores(self) -> list[Score]:
        """
        For each source, over all samples so far.
        """
class align_cc(gnuradio.gr.gr_python.sync_block):
    """
    Finds and removes whole and fractional delays between antennas.
    """
    def __init__(self, num_antennas: int, max_delay: int = 1024) -> None:
        ...
    def delays(self) -> list[float]:
        """
        How late each antenna is, in samples, relative to the first.
        """
    def frozen(self) -> bool:
        ...
    def latency(self) -> int:
        """
        Samples by which the outputs lag the first input.
        """
    def locked(self) -> list[bool]:
        """
        Which antennas were found to share a signal.
        """
    def reset(self) -> None:
        """
        Forget the delays.
        """
    def set_flush(self, flush: bool) -> None:
        """
        When the input ends, put out the last latency() samples too.
        """
    def set_frozen(self, frozen: bool) -> None:
        """
        Keep the present delays.
        """
class Aligner:
    """
    align_cc for (antennas, samples) arrays.
    """
    def __init__(self, num_antennas: int, max_delay: int = 1024) -> None:
        ...
    def delays(self) -> list[float]:
        """
        How late each antenna is, in samples, relative to the first.
        """
    def flush(self) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        """
        The last latency() samples of a stream.
        """
    def frozen(self) -> bool:
        ...
    def latency(self) -> int:
        """
        Samples by which the outputs lag the first input.
        """
    def locked(self) -> list[bool]:
        """
        Which antennas were found to share a signal.
        """
    def prime(self, x: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> None:
        """
        Find the delays in a record, or its beginning, before streaming it.
        """
    def process(self, x: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        """
        Align the next samples, latency() late.
        """
    def process_record(self, x: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]:
        """
        Align a whole record from its first sample, in step with its first antenna.
        """
    def reset(self) -> None:
        """
        Forget the delays.
        """
    def set_frozen(self, frozen: bool) -> None:
        """
        Keep the present delays.
        """
class burst_separator_c(gnuradio.gr.gr_python.block):
    """
    Sends each packet that an array hears as a PDU of its own.
    """
    def __init__(self, num_antennas: int, max_length: int = 65536, max_gap: int = 12, sample_rate: float = 0) -> None:
        ...
    def reset(self) -> None:
        """
        Put out the packets in progress, and forget the senders and the background.
        """
class _BurstSeparator:
    def __init__(self, arg0: int, arg1: int, arg2: int) -> None:
        ...
    def finish(self) -> None:
        ...
    def process(self, arg0: numpy.ndarray[typing.Any, numpy.dtype[numpy.complex64]]) -> None:
        ...
    def reset(self) -> None:
        ...
    def settled(self) -> int:
        ...
    def take_bursts(self) -> list:
        ...
class joint_detector_cc(separator_block):
    """
    Detects all sources' symbols jointly; `constellation` is a list of points.
    """
    def __init__(self, num_antennas: int, num_sources: int, constellation: list[complex], samples_per_symbol: float = 1.0, excess_bw: float = 0.35) -> None:
        ...
class spectral_cc(separator_block):
    """
    Separates signals that overlap only partly in time and frequency.
    """
    def __init__(self, num_antennas: int, num_sources: int, fft_size: int = 512) -> None:
        ...
class spectral_ff(separator_block):
    """
    Separates signals that overlap only partly in time and frequency.
    """
    def __init__(self, num_antennas: int, num_sources: int, fft_size: int = 512) -> None:
        ...
class nonsparse_cc(separator_block):
    """
    Separates non-Gaussian signals, whose distributions it learns.
    """
    def __init__(self, num_antennas: int, num_sources: int) -> None:
        ...
class nonsparse_ff(separator_block):
    """
    Separates non-Gaussian signals, whose distributions it learns.
    """
    def __init__(self, num_antennas: int, num_sources: int) -> None:
        ...
class constant_envelope_cc(separator_block):
    """
    Separates FM, FSK and GMSK.
    """
    def __init__(self, num_antennas: int, num_sources: int) -> None:
        ...
