from __future__ import annotations
import collections.abc
import gnuradio.gr.gr_python
import numpy
import numpy.typing
import typing
__all__: list[str] = ['Aligner', 'Channel', 'Status', 'align_cc', 'amlss_cc', 'constant_envelope_cc', 'easi_cc', 'joint_detector_cc', 'natural_gradient_cc', 'nonsparse_cc', 'nonsparse_ff', 'sample_rule_block', 'separator_block', 'separator_cc', 'spectral_cc', 'spectral_ff', 'ula_channel_cc']
class Status:
    """
    What a separator knows about the scene.
    """
    @property
    def active(self) -> numpy.typing.NDArray[numpy.bool_]:
        ...
    @property
    def bad_antennas(self) -> list[int]:
        ...
    @property
    def band_sinr_db(self) -> numpy.typing.NDArray[numpy.float32]:
        ...
    @property
    def bands(self) -> numpy.typing.NDArray[numpy.float32]:
        ...
    @property
    def demixing(self) -> numpy.typing.NDArray[numpy.complex64]:
        ...
    @property
    def locked(self) -> numpy.typing.NDArray[numpy.bool_]:
        ...
    @property
    def mixing(self) -> numpy.typing.NDArray[numpy.complex64]:
        ...
    @property
    def model_fit(self) -> float:
        ...
    @property
    def sinr_db(self) -> numpy.typing.NDArray[numpy.float32]:
        ...
    @property
    def source_ids(self) -> numpy.typing.NDArray[numpy.int32]:
        ...
    @property
    def state(self) -> list[str]:
        ...
class _Engine:
    def frozen(self) -> bool:
        ...
    def latency(self) -> int:
        ...
    def process(self, arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> numpy.typing.NDArray[numpy.complex64]:
        ...
    def process_record(self, arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> numpy.typing.NDArray[numpy.complex64]:
        ...
    def reacquire(self) -> None:
        ...
    def reset(self) -> None:
        ...
    def set_demixing(self, arg0: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]]) -> None:
        ...
    def set_frozen(self, arg0: bool) -> None:
        ...
    def status(self) -> Status:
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
    def set_demixing(self, weights: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]]) -> None:
        """
        Load weights in the form that demixing() returns.
        """
    def set_frozen(self, frozen: bool) -> None:
        """
        Stop or resume learning.
        """
    def set_status_interval(self, samples: typing.SupportsInt | typing.SupportsIndex) -> None:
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
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, num_taps: typing.SupportsInt | typing.SupportsIndex = 1, lookahead: typing.SupportsInt | typing.SupportsIndex = 0, rest: bool = False) -> None:
        ...
class sample_rule_block(separator_block):
    """
    A separator that learns after every sample, at a fixed rate.
    """
    def learning_rate(self) -> float:
        ...
    def set_learning_rate(self, rate: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
class amlss_cc(sample_rule_block):
    """
    Sample-by-sample AMLSS.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, learning_rate: typing.SupportsFloat | typing.SupportsIndex = 0.01, initial_mixing: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]] = [], track_subspace: bool = True, score: str = 'sub_gaussian') -> None:
        ...
class natural_gradient_cc(sample_rule_block):
    """
    The natural gradient rule on the demixing matrix.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, learning_rate: typing.SupportsFloat | typing.SupportsIndex = 0.01, initial_mixing: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]] = [], score: str = 'sub_gaussian') -> None:
        ...
class easi_cc(sample_rule_block):
    """
    Equivariant adaptive separation (EASI).
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, learning_rate: typing.SupportsFloat | typing.SupportsIndex = 0.01, initial_mixing: collections.abc.Sequence[collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]] = [], score: str = 'sub_gaussian') -> None:
        ...
class ula_channel_cc(gnuradio.gr.gr_python.sync_block):
    """
    Simulates an array: one input per angle, one output per antenna.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, angles_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], snr_db: typing.SupportsFloat | typing.SupportsIndex = 20, spacing: typing.SupportsFloat | typing.SupportsIndex = 0.5, seed: typing.SupportsInt | typing.SupportsIndex = 0, positions: collections.abc.Sequence[typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"]] = []) -> None:
        ...
    def angles(self) -> list[float]:
        """
        Where the sources are now, in degrees.
        """
    def latency(self) -> int:
        """
        Samples that fractional delays add to every delay.
        """
    def mixing(self) -> list[list[complex]]:
        """
        Antennas x sources: the direct paths' true gains now.
        """
    def set_angle_rates(self, degrees_per_sample: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_angles(self, angles_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_antenna_delays(self, samples: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_antenna_gains_db(self, gains_db: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        """
        They scale the noise too. -inf is a dead antenna.
        """
    def set_antenna_phases_deg(self, phases_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_carrier_offsets(self, cycles_per_sample: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_dc_offsets(self, offsets: collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_echoes(self, echoes: collections.abc.Sequence[tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]]) -> None:
        """
        Further paths, each (source, angle in degrees, delay in samples, complex gain).
        """
    def set_impulse_power_db(self, power_db: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    def set_impulse_rate(self, per_sample: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    def set_snr_db(self, snr_db: typing.SupportsFloat | typing.SupportsIndex) -> None:
        """
        inf turns the noise off.
        """
    def set_source_gains_db(self, gains_db: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        """
        -inf turns a source off.
        """
    def snr_db(self) -> float:
        ...
class Channel:
    """
    ula_channel_cc for arrays.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, angles_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], snr_db: typing.SupportsFloat | typing.SupportsIndex = 20, spacing: typing.SupportsFloat | typing.SupportsIndex = 0.5, seed: typing.SupportsInt | typing.SupportsIndex = 0, positions: collections.abc.Sequence[typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"]] = []) -> None:
        ...
    def angles(self) -> list[float]:
        """
        Where the sources are now, in degrees.
        """
    def latency(self) -> int:
        """
        Samples that fractional delays add to every delay.
        """
    def mixing(self) -> list[list[complex]]:
        """
        Antennas x sources: the direct paths' true gains now.
        """
    def process(self, sources: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> numpy.typing.NDArray[numpy.complex64]:
        """
        The next (sources, samples) in; (antennas, samples) out.
        """
    def set_angle_rates(self, degrees_per_sample: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_angles(self, angles_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_antenna_delays(self, samples: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_antenna_gains_db(self, gains_db: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        """
        They scale the noise too. -inf is a dead antenna.
        """
    def set_antenna_phases_deg(self, phases_deg: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_carrier_offsets(self, cycles_per_sample: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_dc_offsets(self, offsets: collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
    def set_echoes(self, echoes: collections.abc.Sequence[tuple[typing.SupportsInt | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]]) -> None:
        """
        Further paths, each (source, angle in degrees, delay in samples, complex gain).
        """
    def set_impulse_power_db(self, power_db: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    def set_impulse_rate(self, per_sample: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
    def set_snr_db(self, snr_db: typing.SupportsFloat | typing.SupportsIndex) -> None:
        """
        inf turns the noise off.
        """
    def set_source_gains_db(self, gains_db: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex]) -> None:
        """
        -inf turns a source off.
        """
    def skip(self, samples: typing.SupportsInt | typing.SupportsIndex) -> None:
        """
        Move the carriers and the sources on, as that many samples would.
        """
    def snr_db(self) -> float:
        ...
class align_cc(gnuradio.gr.gr_python.sync_block):
    """
    Finds and removes whole and fractional delays between antennas.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, max_delay: typing.SupportsInt | typing.SupportsIndex = 1024) -> None:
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
    def set_frozen(self, frozen: bool) -> None:
        """
        Keep the present delays.
        """
class Aligner:
    """
    align_cc for (antennas, samples) arrays.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, max_delay: typing.SupportsInt | typing.SupportsIndex = 1024) -> None:
        ...
    def delays(self) -> list[float]:
        """
        How late each antenna is, in samples, relative to the first.
        """
    def flush(self) -> numpy.typing.NDArray[numpy.complex64]:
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
    def prime(self, x: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> None:
        """
        Find the delays in a record, or its beginning, before streaming it.
        """
    def process(self, x: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> numpy.typing.NDArray[numpy.complex64]:
        """
        Align the next samples, latency() late.
        """
    def process_record(self, x: typing.Annotated[numpy.typing.ArrayLike, numpy.complex64]) -> numpy.typing.NDArray[numpy.complex64]:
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
class joint_detector_cc(separator_block):
    """
    Soft symbols of synchronous sources; `constellation` is a list of points.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, constellation: collections.abc.Sequence[typing.SupportsComplex | typing.SupportsFloat | typing.SupportsIndex]) -> None:
        ...
class spectral_cc(separator_block):
    """
    Separates signals that overlap only partly in time and frequency.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, fft_size: typing.SupportsInt | typing.SupportsIndex = 512) -> None:
        ...
class spectral_ff(separator_block):
    """
    Separates signals that overlap only partly in time and frequency.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex, fft_size: typing.SupportsInt | typing.SupportsIndex = 512) -> None:
        ...
class nonsparse_cc(separator_block):
    """
    Separates non-Gaussian signals, whose distributions it learns.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class nonsparse_ff(separator_block):
    """
    Separates non-Gaussian signals, whose distributions it learns.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
class constant_envelope_cc(separator_block):
    """
    Separates FM, FSK and GMSK.
    """
    def __init__(self, num_antennas: typing.SupportsInt | typing.SupportsIndex, num_sources: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
