"""A whole band, and bearings, through the command line."""

import json

import numpy as np
import pytest
import sigmf
from band_scenes import LENGTH, Band, Sender, sinr_db
from gnuradio import amlss
from gnuradio.amlss.pictures import symbols
from scenes import gaussian, rotation, waveforms

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

RATE, CENTRE = 2.4e6, 100e6
DIAL = ("--sample-rate", RATE, "--frequency", CENTRE)
CIRCLE = amlss.circular_array(5, 1.1, clockwise=True)
SENDERS = [
    Sender(-0.35, 0.005, 25, "fm"),
    Sender(-0.1, 0.04, 22),
    Sender(-0.1, 0.04, 25, "fsk", on=((0.3, 0.8),)),
    Sender(0.15, 0.01, 20),
    Sender(0.28, 0.02, 30, "fm"),
    Sender(0.4, 0.02, 20),
]
BEARINGS = [10, 60, 200, 300, 135, 250]


@pytest.fixture
def band(rng):
    columns = [
        amlss.steering(CIRCLE, angle, frequency=CENTRE + sender.centre * RATE, compass=True)
        for sender, angle in zip(SENDERS, BEARINGS, strict=True)
    ]
    made = Band(rng, 5, SENDERS, columns=np.transpose(columns))
    np.save("band.npy", made.x)
    return made


def reported(command, *options):
    status, text, errors = command("separate", "band.npy", "-o", "out", "--json", *options)
    assert status == 0, errors
    return json.loads(text)


def recordings(report):
    for source in report["sources"]:
        recording = sigmf.sigmffile.fromfile(source["file"])
        recording.validate()
        yield source, recording


def test_with_no_option_each_transmitter_gets_its_own_rate_frequency_and_bearing(band, command):
    report = reported(command, *DIAL, "--array", "clockwise:1.1", "--metres", "--compass")
    assert report["method"] == "wideband" and len(report["sources"]) == len(SENDERS)
    heard = set()
    for source, recording in recordings(report):
        step = round(RATE / recording.get_global_field("core:sample_rate"))
        offset = (recording.get_captures()[0]["core:frequency"] - CENTRE) / RATE
        sent, y = (band.sources * rotation(-offset, LENGTH))[:, ::step], recording.read_samples()
        sinrs = [sinr_db(one, y) for one in sent]
        heard.add(index := int(np.argmax(sinrs)))
        sender = SENDERS[index]
        assert sinrs[index] > 15 and 1 < 1 / step / sender.width < 13
        assert source["frequency"] == pytest.approx(CENTRE + sender.centre * RATE, abs=8e3)
        assert source["bearing_deg"] == pytest.approx(BEARINGS[index], abs=1.5)
        span = source["on_the_air"][0][0], source["on_the_air"][-1][1]
        assert np.divide(span, LENGTH) == pytest.approx(sender.on[0], abs=0.05)
    assert len(heard) == len(SENDERS)


def test_the_table_and_the_picture(band, command, tmp_path):
    status, text, _ = command("separate", "band.npy", "-o", "out", "--method", "wideband", *DIAL)
    assert status == 0 and (tmp_path / "out/overview.png").stat().st_size > 50_000
    rows = [line.split() for line in text.splitlines() if ".sigmf-meta" in line]
    megahertz = [float(row[row.index("MHz") - 1]) for row in rows]
    assert megahertz == pytest.approx([(CENTRE + s.centre * RATE) / 1e6 for s in SENDERS], abs=0.01)


def test_a_retune_and_lost_samples(rng, command, tmp_path):
    band = Band(rng, 3, SENDERS[3:5], 2 * LENGTH)
    x = band.x.copy()
    x[:, LENGTH:] *= rotation(-0.3, LENGTH)
    x[:, 100_000:103_000] = 0
    x.T.tofile("band.sigmf-data")
    fields = {"core:datatype": "cf32_le", "core:num_channels": 3, "core:sample_rate": RATE}
    captures = [
        {"core:sample_start": start, "core:frequency": CENTRE + shift * RATE}
        for start, shift in ((0, 0), (LENGTH, 0.3))
    ]
    meta = {"global": fields | {"core:version": "1.0.0"}, "captures": captures, "annotations": []}
    (tmp_path / "band.sigmf-meta").write_text(json.dumps(meta))
    _, text, _ = command(
        "separate", "band.sigmf-meta", "-o", "out", "--json", "--method", "wideband"
    )
    found = sorted(recordings(json.loads(text)), key=lambda pair: pair[0]["frequency"])
    assert len(found) == 2
    for (source, recording), sender, sent in zip(found, band.senders, band.sources, strict=True):
        hertz = [capture["core:frequency"] for capture in recording.get_captures()]
        assert hertz == pytest.approx([CENTRE + sender.centre * RATE] * 2, abs=8e3)
        sent = (sent * rotation((CENTRE - hertz[1]) / RATE, 2 * LENGTH))[:: source["decimation"]]
        late = slice(len(sent) * 5 // 8, None)
        assert sinr_db(sent[late], recording.read_samples()[late]) > 15


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--array", "square:1"), "--array must be"),
        (("--array", "0,0/1,0"), "2 positions"),
        (("--array", "circle:0.3", "--metres"), "--frequency"),
        (("--array", "line:0"), "span"),
        (("--compass",), "need --array"),
    ],
)
def test_a_bad_array_is_refused(rng, command, options, words):
    np.save("band.npy", gaussian(rng, 4, 100))
    status, _, errors = command("separate", "band.npy", "-o", "out", *options)
    assert status == 1 and words in errors


@pytest.mark.parametrize("kind", ["fm", "qpsk", "bpsk", "psk8", "shaped", "qam16"])
def test_only_fm_is_drawn_as_a_frequency(rng, kind):
    y = waveforms(rng, [kind], 8192)[0] + 0.1 * gaussian(rng, 8192)
    assert (symbols.frequency_of(y) is not None) == (kind == "fm")
