"""Tags, messages and controls, which all separator blocks share."""

import numpy as np
import pmt
import pytest
from flowgraphs import run, stream, tag
from gnuradio import amlss, blocks, gr
from scenes import scene


def upstream(tags):
    return [found for found in tags if not found[1].startswith("source_")]


@pytest.mark.parametrize("options, delay", [({}, 0), ({"lookahead": 700, "num_taps": 5}, 702)])
@pytest.mark.parametrize("max_items", [61, 100_000])
def test_each_tag_arrives_once_on_each_output(rng, options, delay, max_items):
    sent = [(0, "rx_time", 1.5), (999, "a", 1), (999, "a", 2), (999, "b", 1), (3000, "c", "text")]
    block = amlss.separator_cc(4, 2, **options)
    result = run(block, scene(rng, length=4000).x, 2, max_items, [tag(*one) for one in sent])
    assert block.latency() == delay
    for tags in result.tags:
        assert sorted(upstream(tags)) == [(at + delay, key, value) for at, key, value in sent]


def test_tags_and_status_keep_their_places_in_long_calls(rng):
    gains = np.stack([np.ones(60_001), np.arange(60_001) > 27_000], axis=1)[:, None]
    x = scene(rng, length=60_001, gains=gains).x
    tags = [tag(at, "a", at) for at in range(0, 60_001, 1500)] + [tag(45_000, "rx_freq", 1e9)]
    runs = []
    for max_items in (500, 100_000):
        block = amlss.separator_cc(4, 2)
        block.set_status_interval(4096)
        for port in (0, 1):
            block.set_min_output_buffer(port, 65536)
        runs.append(run(block, x, 2, max_items, tags, status=True))
    short, long = runs
    assert long.y.shape == (2, 60_001) and np.array_equal(short.y, long.y)
    assert [sorted(found) for found in short.tags] == [sorted(found) for found in long.tags]
    assert max(np.diff([status["position"] for status in long.statuses])) < 2 * 4096


class short_source(gr.sync_block):
    """Sends 777 samples, and notes the room that it was offered: half of its buffer."""

    def __init__(self):
        super().__init__("short_source", None, [np.complex64])
        self.room = 0

    def work(self, _, outputs):
        if self.room:
            return -1
        self.room = len(outputs[0])
        outputs[0][:777] = 1
        return 777


@pytest.mark.parametrize("make", [lambda: amlss.separator_cc(2, 2), lambda: amlss.align_cc(2)])
@pytest.mark.parametrize("limit, items", [(None, 32768), (1024, 8192)])
def test_input_buffers_are_long_unless_the_user_wants_low_latency(make, limit, items):
    graph, block, source, sink = gr.top_block(), make(), short_source(), blocks.vector_sink_c()
    if limit:
        block.set_max_output_buffer(limit)
    graph.connect(source, (block, 0), blocks.null_sink(8))
    graph.connect(source, (block, 1), sink)
    for runs in (1, 2):
        source.room = 0
        graph.run()
        assert source.room == items // 2 and len(sink.data()) == runs * 777


def test_only_a_new_frequency_restarts_acquisition(rng):
    x = scene(rng, length=4000).x
    plain = stream(amlss.separator_cc(4, 2), x, 2)

    def first_difference(frequency):
        tags = [tag(0, "rx_freq", 1e9), tag(2000, "rx_freq", frequency)]
        changed = (run(amlss.separator_cc(4, 2), x, 2, tags=tags).y != plain).any(axis=0)
        return np.argmax(changed) if changed.any() else None

    assert first_difference(1e9) is None
    assert 2000 < first_difference(2e9) < 2100


def test_status_messages_describe_the_scene(rng):
    truth = scene(rng, snr_db=20, length=20000)
    block = amlss.separator_cc(4, 3)
    block.set_status_interval(4000)
    statuses = run(block, truth.x, 3, 1000, status=True).statuses
    last = statuses[-1]
    assert len(statuses) > 1 and min(np.diff([status["position"] for status in statuses])) >= 4000
    assert last["count"] == 2 and list(last["active"]) == list(last["locked"]) == [1, 1, 0]
    assert last["sinr_db"] == pytest.approx([25.2, 25.2, -100], abs=1)
    assert last["state"] == ["locked", "locked", "idle"] and list(last["source_ids"]) == [0, 1, -1]
    assert last["bands"].reshape(3, 2) == pytest.approx(np.tile([0, 1], (3, 1)))
    assert last["band_sinr_db"] == pytest.approx(last["sinr_db"])
    assert abs(last["mixing"].reshape(4, 3)) == pytest.approx(np.tile([1, 1, 0], (4, 1)), abs=0.05)
    assert last["demixing"].shape == (12,) and len(last["bad_antennas"]) == 0
    assert last["model_fit"] > 0.99


def weights_for(truth):
    return np.linalg.pinv(truth.mixing).astype(np.complex64)


@pytest.mark.parametrize("form", [np.ravel, np.ndarray.tolist])
def test_a_command_loads_and_freezes_weights(rng, form):
    truth = scene(rng, length=5000)
    weights = 0.5 * weights_for(truth)
    command = pmt.to_pmt({"demixing": form(weights), "freeze": True})
    y = run(amlss.separator_cc(4, 2), truth.x, 2, commands=[command]).y
    assert y == pytest.approx(weights @ truth.x, abs=1e-5)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_learning_continues_from_loaded_weights(rng, order):
    truth = scene(rng, length=6000)
    block = amlss.separator_cc(4, 2)
    block.set_demixing(weights_for(truth)[order])
    y = stream(block, truth.x, 2)
    assert np.mean(abs(y - truth.sources[order]) ** 2) < 0.012
    assert all(block.locked())


def test_freezing_holds_the_weights_and_reset_forgets_them(rng):
    first, second = scene(rng, length=3000), scene(rng, angles=(-40, 50), length=3000)
    block = amlss.separator_cc(4, 2)
    stream(block, first.x, 2)
    block.set_frozen(True)
    weights = np.array(block.demixing())
    assert stream(block, second.x, 2) == pytest.approx(weights @ second.x, abs=1e-4)
    assert not run(block, second.x, 2, commands=[pmt.intern("reset")]).y.any()
    thaw = pmt.cons(pmt.intern("freeze"), pmt.PMT_F)
    assert second.loss_db(run(block, second.x, 2, commands=[thaw]).y, 256) < 0.3


def test_malformed_commands_change_nothing(rng):
    x = scene(rng, length=2000).x
    values = [None, 3, 2.5j, "explode", (1, 2), [1], {"reset": True, "nonsense": 1}, {1: 2}]
    values += [{"freeze": "yes"}, {"demixing": "text"}, {"demixing": [[[1]]]}, {"demixing": []}]
    values += [{"demixing": np.ones(7), "freeze": True}, {"demixing": np.full(8, np.nan)}]
    commands = [*map(pmt.to_pmt, values), pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(3, 0))]
    y = run(amlss.separator_cc(4, 2), x, 2, commands=commands).y
    assert np.array_equal(y, stream(amlss.separator_cc(4, 2), x, 2))


def test_the_last_outputs_may_stay_unconnected(rng):
    x = scene(rng, length=10000).x
    every = stream(amlss.separator_cc(4, 3), x, 3)
    assert np.array_equal(stream(amlss.separator_cc(4, 3), x, 1), every[:1])


def test_reconfiguring_the_flowgraph_keeps_what_was_learned(rng):
    truth = scene(rng, 1, (0,), length=4096)  # GNU Radio may skew several streams as it restarts
    graph, block, sink = gr.top_block(), amlss.separator_cc(1, 1), blocks.tag_debug(8, "")
    sink.set_display(False)
    sink.set_save_all(True)
    for port, row in enumerate(truth.x):
        graph.connect(blocks.vector_source_c(row.tolist(), True), (block, port))
    graph.connect(block, sink)
    graph.start()
    while not block.locked()[0]:
        pass
    for _ in range(5):
        graph.lock()
        graph.unlock()
        assert block.locked()[0]
    graph.stop()
    graph.wait()
    assert sum(str(found.key) == "source_start" for found in sink.current_tags()) <= 1
