"""Runs a block in a real flowgraph."""

from dataclasses import dataclass

import numpy as np
import pmt
from gnuradio import blocks, gr


@dataclass
class Run:
    y: np.ndarray
    tags: list  # for each output, (offset, key, value)
    statuses: list  # dictionaries
    decisions: list  # dictionaries


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key, made.value = offset, pmt.intern(key), pmt.to_pmt(value)
    return made


def run(block, x, num_outputs, max_items=100_000, tags=(), commands=(), status=False, trace=False):
    """Streams `x` through `block`, with `tags` on every input and `commands` sent beforehand."""
    real = not np.iscomplexobj(x)
    source = blocks.vector_source_f if real else blocks.vector_source_c
    sinks = [(blocks.vector_sink_f if real else blocks.vector_sink_c)() for _ in range(num_outputs)]
    graph, stores = gr.top_block(), [blocks.message_debug(), blocks.message_debug()]
    for port, row in enumerate(x):
        graph.connect(source(row.tolist(), False, 1, list(tags)), (block, port))
    for port, sink in enumerate(sinks):
        graph.connect((block, port), sink)
    for wanted, name, store in zip((status, trace), ("status", "trace"), stores, strict=True):
        if wanted:
            graph.msg_connect(block, name, store, "store")
    for command in commands:
        block.to_basic_block()._post(pmt.intern("command"), command)
    graph.run(max_items)
    return Run(
        np.array([sink.data() for sink in sinks]),
        [[(t.offset, str(t.key), pmt.to_python(t.value)) for t in sink.tags()] for sink in sinks],
        *([pmt.to_python(s.get_message(k)) for k in range(s.num_messages())] for s in stores),
    )


def stream(block, x, num_outputs, max_items=100_000):
    return run(block, x, num_outputs, max_items).y
