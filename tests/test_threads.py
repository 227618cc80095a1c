"""Setters, getters, messages and lock()/unlock() from other threads, while each block runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import numpy as np
import pmt
import pytest
from flowgraphs import stream
from gnuradio import amlss, blocks, gr
from scenes import QPSK, gaussian, ula

LENGTH = 8192
RATE = 100e3  # slow enough that the other threads get many turns
PATIENCE_S = 100

# Each block's arguments for two inputs and two outputs.
BLOCKS = {
    "separator_cc": (2, 2),
    "amlss_cc": (2, 2),
    "easi_cc": (2, 2),
    "natural_gradient_cc": (2, 2),
    "joint_detector_cc": (2, 2, list(QPSK)),
    "constant_envelope_cc": (2, 2),
    "spectral_cc": (2, 2, 64),
    "spectral_ff": (2, 2, 64),
    "nonsparse_cc": (2, 2),
    "nonsparse_ff": (2, 2),
    "align_cc": (2, 16),
    "ula_channel_cc": (2, [0, 30]),
}
GETTERS = "status mixing demixing sinr_db locked frozen latency learning_rate delays angles snr_db"
SETTERS = {
    "reset": [()],
    "set_frozen": [(True,), (False,)],
    "set_flush": [(True,), (False,)],
    "set_demixing": [([[1, 0], [0, 1]],), ([[1]],)],
    "set_status_interval": [(1,), (0,), (512,)],
    "set_learning_rate": [(0.001,), (-1,), (0.02,)],
    "set_angles": [([10, -20],), ([1, 2, 3],)],
    "set_snr_db": [(np.inf,), (10,)],
    "set_source_gains_db": [([0, -np.inf],), ([],)],
    "set_angle_rates": [([1e-3, 0],), ([],)],
    "set_carrier_offsets": [([1e-3, 0.1],), ([],)],
    "set_echoes": [([(0, 40, 7.5, 0.5j)],), ([],)],
    "set_antenna_gains_db": [([3, -3],), ([],)],
    "set_antenna_phases_deg": [([0, 90],), ([],)],
    "set_antenna_delays": [([0, 20.25],), ([],)],
    "set_dc_offsets": [([1j, 1],), ([],)],
    "set_impulse_rate": [(0.01,), (0,)],
    "set_impulse_power_db": [(20,)],
    "set_frequency": [(1e6,), (np.nan,), (0,)],
    "set_pinned_frequencies": [([0],), ([0, 1, 2],), ([],)],
    "set_sample_rate": [(1e6,)],
    "set_fading": [([100], [2], [10]), ([],)],
    "set_delay_profiles": [(["EVA"],), ([],)],
    "set_clock_offsets_ppm": [([50, -50],), ([],)],
    "set_iq_imbalance": [([1], [3]), ([],)],
    "set_adc": [([4], [8]), ([],)],
}
COMMANDS = ["reset", {"freeze": True}, {"freeze": False}, {"demixing": [1j, 0, 0, 1]}]


def samples_for(name, rng):
    sources = rng.choice(QPSK, (2, LENGTH))
    if name.startswith("spectral"):  # they must not overlap everywhere
        sources *= np.arange(LENGTH) // 512 % 2 == [[0], [1]]
    x = ula(2, [0, 30]) @ sources + 0.05 * gaussian(rng, 2, LENGTH)
    return x.real if name.endswith("_ff") else x


def get_everything(block):
    for name in GETTERS.split():
        if hasattr(block, name):
            getattr(block, name)()


def set_everything(block):
    for name, calls in SETTERS.items():
        for arguments in calls if hasattr(block, name) else ():
            with suppress(ValueError):  # some are meant to be refused
                getattr(block, name)(*arguments)


def send_commands(block):
    if isinstance(block, amlss.separator_block):
        for command in COMMANDS[:-1] + COMMANDS[-1:] * bool(block.demixing()):
            block.to_basic_block()._post(pmt.intern("command"), pmt.to_pmt(command))


@contextmanager
def repeating(*actions):
    """Repeats each action in a thread of its own, and raises what they raise."""
    done = Event()

    def repeat(action):
        action()
        while not done.wait(0.002):
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        futures = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            done.set()
    for future in futures:
        future.result()


def disturbed(block, x, *actions, relock=True):
    """Inputs and outputs of a run with lock()/unlock() after each eighth, `actions` all along.

    GNU Radio empties every buffer in unlock(), which rules out exact comparison.
    """
    real = not np.iscomplexobj(x)
    source = blocks.vector_source_f if real else blocks.vector_source_c
    sinks = [(blocks.vector_sink_f if real else blocks.vector_sink_c)() for _ in range(4)]
    graph = gr.top_block()
    for port, row in enumerate(x):
        throttle = blocks.throttle(4 if real else 8, RATE)
        graph.connect(source(row.tolist(), True), throttle, (block, port))
        graph.connect((block, port), sinks[2 + port])
        graph.connect(throttle, sinks[port])
    if isinstance(block, amlss.separator_block):
        graph.msg_connect(block, "status", blocks.message_debug(), "store")

    deadline = time.monotonic() + PATIENCE_S
    with repeating(*(lambda action=action: action(block) for action in actions)):
        graph.start(256)
        try:
            for eighth in range(1, 9):
                while min(len(sink.data()) for sink in sinks) < eighth * LENGTH // 8:
                    assert time.monotonic() < deadline
                    time.sleep(0.002)
                if relock:
                    graph.lock()
                    graph.unlock()
        finally:
            graph.stop()
            graph.wait()
    return np.split(np.array([sink.data()[:LENGTH] for sink in sinks]), 2)


def test_every_block_and_setter_is_listed():
    classes = [item for item in vars(amlss.amlss_python).values() if isinstance(item, type)]
    made = [each for each in classes if each.__name__.endswith(("_cc", "_ff"))]
    assert {each.__name__ for each in made} == {*BLOCKS, "wideband_cc"}  # its latency is too long
    setters = {name for each in made for name in dir(each) if name.startswith("set_")}
    assert setters - set(dir(gr.sync_block)) - set(dir(blocks.copy)) <= set(SETTERS)


@pytest.mark.parametrize("name", BLOCKS)
def test_getters_change_no_sample(name, rng):
    block = getattr(amlss, name)(*BLOCKS[name])
    x, y = disturbed(block, samples_for(name, rng), get_everything, relock=False)
    calm = stream(getattr(amlss, name)(*BLOCKS[name]), x, 2)
    assert abs(calm).max() > 0.1
    np.testing.assert_allclose(y, calm, atol=1e-4)


@pytest.mark.parametrize("name", [*BLOCKS, "wideband_cc"])
def test_setters_commands_and_relocking_keep_it_running(name, rng):
    block = getattr(amlss, name)(*BLOCKS.get(name, (2, 2)))
    actions = get_everything, set_everything, set_everything, send_commands
    _, y = disturbed(block, samples_for(name, rng), *actions)
    assert y.shape == (2, LENGTH) and np.isfinite(y).all()
