"""What the default separator says of random scenes, beside the truth."""

from functools import partial

import air_scenes
import numpy as np
from air_scenes import LENGTH, any_kinds, received
from air_signals import lowpass, narrow
from gnuradio import amlss
from gnuradio.amlss.batch.routing import Router
from scenes import ENOUGH_DB, gaussian, rotation, sinr_db

JUDGED = 2048  # the last samples, which the status describes
# Samples of a turn that a stream without look-ahead may take to name its transmitter.
NOTICE = 512


def overloaded(rng):
    antennas = rng.integers(2, 5)
    return received(rng, antennas, any_kinds(rng, antennas + rng.integers(1, 3)), 25)


def with_a_weak_extra(rng):
    antennas = rng.integers(2, 4)
    gains = [*[1] * antennas, 10 ** rng.uniform(-1, -0.4)]
    return received(rng, antennas, any_kinds(rng, antennas + 1), 30, gains)


def overloaded_in_bands(rng):
    antennas = rng.integers(2, 5)
    count = antennas + rng.integers(1, 3)
    sps = 2 * count
    sources = [narrow(rng, LENGTH // sps, sps) for _ in range(count)]
    sources = sources * rotation(np.arange(count)[:, None] / count, len(sources[0]))
    return received(rng, antennas, sources, 25, 10 ** rng.uniform(-0.6, 0, count))


def square(rng):
    antennas = rng.integers(2, 5)
    return received(rng, antennas, any_kinds(rng, antennas), rng.uniform(8, 30))


def white_gaussians(rng):
    """Nothing tells them apart."""
    return received(rng, rng.integers(2, 5), gaussian(rng, 2, LENGTH))


CLAIMED = {
    "overloaded": overloaded,
    "overloaded by a weak one": with_a_weak_extra,
    "overloaded, each in its own band": overloaded_in_bands,
    "square": square,
    "too fast": partial(air_scenes.fading, per_symbol=5e-3, sizes=((2, 2), (3, 3), (4, 2))),
    "white Gaussians": white_gaussians,
    "ordinary": air_scenes.ordinary,
}
SEPARABLE = ("square", "ordinary")


def outputs_and_status(x, form):
    """A result stands for a record's status."""
    if form == "record":
        result = amlss.separate(x, len(x))
        return result.sources, result
    separator = amlss.Separator(len(x), len(x))
    return separator.process(x), separator.status()


def claims(rng, family, scenes, form):
    """Rows of (locked, reported SINR, true SINR) for each port with a source, at the end."""
    rows = []
    for _ in range(scenes):
        case = CLAIMED[family](rng)
        y, said = outputs_and_status(case.x, form)
        truth = sinr_db(case.sources[:, -JUDGED:], y[:, -JUDGED:], min(case.piece, 256)).max(0)
        ports = np.column_stack([said.locked, np.minimum(said.sinr_db, ENOUGH_DB), truth])
        rows.append(ports[said.source_ids >= 0])
    return np.vstack(rows)


def crowded_turns(rng):
    """More transmitters than antennas: the case, and its turns."""
    antennas = rng.integers(2, 4)
    return air_scenes.in_turns(rng, antennas, antennas + rng.integers(1, 3), 2 * LENGTH)


def outputs_and_events(x, form):
    if form == "record":
        result = amlss.separate(x, len(x))
        return result.sources, result.events
    separator = amlss.Separator(len(x), len(x))
    return separator.process(x), separator.events


def names_of_turns(case, turns, y, events):
    """Rows of (transmitter, the number under which its turn came out, or -1 if it did not)."""
    router, names = Router(), np.full(y.shape, -1)
    router.expect(events)
    for start, port, name, samples in router.route(y):
        names[port, start : start + len(samples)] = name
    rows = []
    for transmitter, start, stop in turns[turns[:, 2] - turns[:, 1] > 2 * NOTICE]:
        span = slice(start + NOTICE, stop)
        quality = sinr_db(case.sources[[transmitter], span], y[:, span])[0]
        name = np.median(names[quality.argmax(), span]) if quality.max() > 8 else -1
        rows.append((transmitter, int(name)))
    return np.array(rows)


def turn_faults(rng, scenes, form):
    """For each scene: whether two transmitters shared a number, and the share of turns lost."""
    faults = []
    for _ in range(scenes):
        case, turns = crowded_turns(rng)
        named = names_of_turns(case, turns, *outputs_and_events(case.x, form))
        pairs = np.unique(named[named[:, 1] >= 0], axis=0)
        faults.append((len(set(pairs[:, 1])) < len(pairs), np.mean(named[:, 1] < 0)))
    return np.transpose(faults)


def sources_in_filtered_noise(rng, form):
    noise = gaussian(rng, rng.integers(2, 7), 2 * LENGTH)
    x = lowpass(noise, 10 ** rng.uniform(-2.7, -0.5))
    return sum(event.appeared for event in outputs_and_events(x, form)[1])
