"""--overwrite replaces only what the command wrote, and never what it read."""

import os
import shutil
from pathlib import Path

import pytest
import recording_files as write
from gnuradio.amlss.pictures import plots
from scenes import scene

RELEASED = Path(__file__).parent / "released"
OUT = Path("out")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def overwrite(rng, command):
    """Separates into out, where two sources already are; by default a capture of one source."""
    write.npy(Path("one.npy"), scene(rng, angles=[5], length=3000).x)
    write.npy(Path("two.npy"), scene(rng, length=3000).x)

    def run(name="one.npy", *options, picture=False):
        options += ("--no-picture",) * (not picture)
        return command("separate", name, "-o", OUT, "--overwrite", *options)

    assert run("two.npy")[0] == 0
    return run


def test_overwrites_only_when_told_and_then_wholly(command, overwrite):
    (OUT / "notes.txt").write_text("mine")
    before = contents()
    assert "--overwrite" in command("separate", "one.npy", "-o", OUT)[2]
    assert contents() == before
    assert overwrite()[0] == 0
    assert write.names_in(OUT) == ["notes.txt", "source_0.sigmf-data", "source_0.sigmf-meta"]


def by_link(link):
    shutil.copy(OUT / "source_1.sigmf-meta", "rx.sigmf-meta")
    link(OUT / "source_1.sigmf-data", "rx.sigmf-data")
    return ["rx.sigmf-meta"]


def by_dataset():
    text = (OUT / "source_1.sigmf-meta").read_text()
    named = text.replace('"core:offset": 0', '"core:dataset": "source_1.sigmf-data"')
    (OUT / "rx.sigmf-meta").write_text(named)
    return [OUT / "rx.sigmf-meta"]


def by_collection():
    path = OUT / "all.sigmf-collection"
    path.write_text('{"collection": {"core:streams": [{"name": "source_1"}]}}')
    return [path]


WAYS_TO_A_RESULT = {
    "name": lambda: [OUT / "source_1"],
    "raw": lambda: [OUT / "source_1.sigmf-data", "--format", "cf32", "--channels", 1],
    "symbolic link": lambda: by_link(os.symlink),
    "hard link": lambda: by_link(os.link),
    "dataset": by_dataset,
    "collection": by_collection,
}


@pytest.mark.parametrize("way", WAYS_TO_A_RESULT)
def test_input_is_kept(overwrite, way):
    arguments = WAYS_TO_A_RESULT[way]()
    before = contents()
    assert "is an input" in overwrite(*arguments)[2]
    assert contents() == before


def test_other_programs_files_are_kept(rng, overwrite):
    write.sigmf(OUT / "source_7", scene(rng, length=99).x, fields={"core:recorder": "another"})
    (OUT / "source_8.sigmf-data").write_text("no metadata")
    (OUT / "source_9.sigmf-meta").write_text("[not JSON")
    plots.new_figure(11.7, 8.3, "Mine").savefig(OUT / "overview.png")
    before = contents()
    assert "overview.png exists" in overwrite(picture=True)[2]
    assert contents() == before
    assert overwrite()[0] == 0
    changed = {path.stem for path, _ in before.items() ^ contents().items()}
    assert changed == {"source_0", "source_1"}


def test_name_that_another_recording_has_is_refused(command, overwrite):
    assert "no result of this" in command("simulate", OUT / "source_1", "--overwrite")[2]
    assert overwrite()[0] == command("simulate", OUT / "source_1", "--samples", 99)[0] == 0
    before = contents()
    assert "no result of this" in overwrite("two.npy")[2]
    assert contents() == before
    assert command("simulate", OUT / "source_1", "--samples", 50, "--overwrite")[0] == 0


@pytest.mark.parametrize("failure", [PermissionError("no"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(6))
def test_failure_while_replacing_keeps_the_earlier_results(overwrite, monkeypatch, step, failure):
    before, rename, moves = contents(), Path.rename, []

    def failing(path, place):
        moves.append(path)
        if len(moves) == step + 1:
            raise failure
        return rename(path, place)

    monkeypatch.setattr(Path, "rename", failing)
    assert overwrite()[0] != 0
    assert contents() == before


def test_pictures_and_recordings_of_every_release_are_replaced(overwrite):
    assert overwrite(picture=True)[0] == overwrite()[0] == 0
    assert not (OUT / "overview.png").exists()
    shutil.copy(RELEASED / "overview.png", OUT)
    for end in ("meta", "data"):
        shutil.copy(RELEASED / f"source_0.sigmf-{end}", OUT / f"source_5.sigmf-{end}")
    assert overwrite()[0] == 0
    assert write.names_in(OUT) == ["source_0.sigmf-data", "source_0.sigmf-meta"]


def test_experiment_replaces_only_its_own(command):
    arguments = "experiment", "array", "--runs", 1, "-o", OUT, "--overwrite"
    OUT.mkdir()
    (OUT / "array.csv").write_text("x,y\n0,1\n")
    assert "no result of this" in command(*arguments)[2]
    (OUT / "array.csv").write_text("Method,SNR (dB),Performance index\n")
    plots.new_figure(3, 2, "Unsigned, as earlier releases left it").savefig(OUT / "array.png")
    assert command(*arguments)[0] == 0
    assert "Oracle" in (OUT / "array.csv").read_text()
