"""The separator's decisions: from arrays, from the block, as a picture and as files."""

import json
from pathlib import Path

import numpy as np
import pytest
import recording_files as write
from flowgraphs import run
from gnuradio import amlss
from gnuradio.amlss.trace import Candidate
from scenes import scene

LENGTH, ARRIVAL = 16384, 9000
OUT = Path("out")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture
def x(rng):
    """One source, and from ARRIVAL a second."""
    gains = np.ones((LENGTH, 1, 2))
    gains[:ARRIVAL, 0, 1] = 0
    return scene(rng, snr_db=20, length=LENGTH, gains=gains).x


def from_fields(fields):
    candidates = [Candidate(**one) for one in fields["candidates"]]
    return amlss.Decision(**fields | {"candidates": candidates})


def assert_shows_the_arrival(decisions):
    second = next(step for step in decisions if step.sources == 2)
    assert ARRIVAL < second.position < ARRIVAL + 1000
    assert max(second.candidates, key=lambda one: one.likelihood).columns == 2


def test_a_record_is_traced_only_on_request_and_to_no_effect(x):
    plain, traced = amlss.separate(x), amlss.separate(x, trace=True)
    assert plain.trace == []
    assert np.array_equal(plain.sources, traced.sources)
    assert_shows_the_arrival(traced.trace)


def test_the_block_sends_the_decisions_that_the_stream_lists(x):
    separator, listed = amlss.Separator(4, 2, trace=True), []
    for piece in np.split(x, 8, axis=1):
        separator.process(piece)
        listed += separator.trace
    assert_shows_the_arrival(listed)
    sent = run(amlss.separator_cc(4, 2), x, 2, max_items=777, trace=True).decisions
    assert list(map(from_fields, sent)) == listed


def test_only_the_default_separator_has_the_port(x):
    with pytest.raises(ValueError, match="msg port"):
        run(amlss.easi_cc(4, 2), x, 2, trace=True)


def test_the_picture_shows_each_field():
    candidates = [Candidate("remembered", 1, -3.5), Candidate("afresh", 2, -3.0)]
    steps = [
        amlss.Decision(100, "change", 16, [Candidate("afresh", 3, -np.inf)], 1, 1, 0),
        amlss.Decision(200, "took a new scene", 100, candidates, 2, 8, 1e-4),
    ]
    actions, likelihoods, *others = amlss.plot_trace(iter(steps)).axes
    assert [label.get_text() for label in actions.get_yticklabels()] == [s.action for s in steps]
    points = [dots.get_offsets().tolist() for dots in likelihoods.collections]
    assert points == [[[200, -0.5]], [[200, 0]]]
    assert [list(axes.lines[0].get_ydata()) for axes in others] == [[1, 2], [0, 1e-4], [1, 8]]
    assert len(amlss.plot_trace(steps * 2).axes[-1].lines) == 2  # a line for each pass


@pytest.mark.filterwarnings("error::UserWarning")
def test_no_decisions_make_an_empty_picture():
    figure = amlss.plot_trace([])
    figure.savefig("empty.png")
    assert not any(axes.lines for axes in figure.axes)


def test_the_command_writes_the_trace(x, separated, either_way):
    write.npy(Path("x.npy"), x)
    separated(["x.npy"], "--trace")
    decisions = json.loads((OUT / "trace.json").read_text())["decisions"]
    assert_shows_the_arrival(map(from_fields, decisions))
    assert max(step["position"] for step in decisions) <= LENGTH
    assert (OUT / "trace.png").read_bytes().startswith(b"\x89PNG")
    separated(["x.npy"])
    assert not list(OUT.glob("trace.*"))


@pytest.mark.parametrize("name", ["trace.json", "trace.png"])
def test_another_programs_trace_is_never_replaced(x, command, separated, name):
    write.npy(Path("x.npy"), x)
    OUT.mkdir()
    (OUT / name).write_text('{"decisions": []}')
    status, _, errors = command("separate", "x.npy", "-o", OUT, "--trace", "--overwrite")
    assert status == 1 and name in errors
    separated(["x.npy"])
    assert (OUT / name).read_text() == '{"decisions": []}'


def test_the_command_refuses_to_trace_another_method(command):
    status, _, errors = command("separate", "x.npy", "-o", OUT, "--trace", "--method", "easi")
    assert status == 1 and "--method amlss" in errors
