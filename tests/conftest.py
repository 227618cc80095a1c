import os
import zlib

import numpy as np
import pytest
from gnuradio.amlss import amlss_python
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

INSTRUCTION_SETS = amlss_python._instruction_sets()


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name, and by AMLSS_TEST_SEED to try other draws."""
    offset = int(os.environ.get("AMLSS_TEST_SEED", 0))
    return np.random.default_rng([zlib.crc32(request.node.name.encode()), offset])


@pytest.fixture
def on_each_instruction_set():
    """Calls a function under each instruction set of this machine; returns results by name."""

    def call(function):
        results = {}
        for name, target in INSTRUCTION_SETS.items():
            amlss_python._use_instruction_set(target)
            results[name] = function()
        return results

    yield call
    amlss_python._use_instruction_set(0)
