import json
import os
import zlib

import numpy as np
import pytest
import sigmf
from gnuradio.amlss import amlss_python, cli
from gnuradio.amlss.batch import separation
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


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs gr_amlss in this process; gives its status, output and errors."""

    def run(*arguments):
        try:
            status = cli.main(list(map(str, arguments)))
        except SystemExit as ending:
            status = ending.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def separated(command):
    """Gives the report, and the sources as the sigmf library reads them."""

    def run(paths, *options):
        status, text, errors = command(
            "separate", *paths, "-o", "out", "--json", "--no-picture", "--overwrite", *options
        )
        assert status == 0, errors
        report = json.loads(text)
        recordings = [sigmf.sigmffile.fromfile(source["file"]) for source in report["sources"]]
        for recording in recordings:
            recording.validate()
        return report, np.array([recording.read_samples() for recording in recordings])

    return run


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(separation, "WHOLE_SAMPLES", 8000)
        monkeypatch.setattr(separation, "CHUNK_SAMPLES", 6004)
    return request.param
