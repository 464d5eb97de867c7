"""Each fault ends in a right result or a clear error, and costs no saved work."""

import contextlib
import errno
import json
import os

import pytest

from kbidir import KbidirError
from kbidir.model.loading import load_model
from kbidir.run import FORMAT, Run
from kbidir.training.budget import State
from kbidir.training.reporting import Reporting
from tests.toys import toy_model
from tests.training.runs import contents, events, refit


@contextlib.contextmanager
def room_for(size):
    """No file can grow past this size, as on a disk that is nearly full."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_keeps_the_last_checkpoint_and_model(finished):
    before, arrays, model = contents(finished.folder), dict(finished.arrays()), toy_model()
    with pytest.raises(KbidirError, match="cannot write .*checkpoint.npz"), room_for(9999):
        finished.write_checkpoint({}, arrays)
    with pytest.raises(KbidirError, match="cannot write .*model.keras"), room_for(9999):
        finished.write_model(model)
    assert contents(finished.folder) == before


def test_a_full_disk_costs_the_logs_only_the_record_that_was_being_written(finished):
    before = finished.metrics()
    size = (finished.folder / "metrics.jsonl").stat().st_size
    with pytest.raises(KbidirError, match="cannot write .*metrics.jsonl"), room_for(size + 5):
        finished.log({"step": 301})
    finished.keep_metrics(lambda record: True)
    finished.log({"step": 302})
    assert finished.metrics() == [*before, {"step": 302}]
    with pytest.raises(KbidirError, match="cannot write .*tensorboard: File too"), room_for(5):
        Reporting(finished, None, State(), 1)


@pytest.mark.parametrize("name", ["checkpoint.npz", "model.keras", "run.json"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
def test_a_truncated_file_is_named_and_nothing_is_changed(finished, name, share):
    path = finished.folder / name
    os.truncate(path, int(share * path.stat().st_size))
    before = contents(finished.folder)
    with pytest.raises(KbidirError, match=f"cannot read .*{name}"):
        refit(finished, "training.max_steps=305")
    assert contents(finished.folder) == before


def test_a_changed_byte_in_a_checkpoint_is_noticed_or_harmless(tmp_path):
    run = Run(tmp_path)
    run.write_checkpoint({"step": 1}, {"weight": [1.5, 2.5]})
    whole = run.checkpoint.read_bytes()
    for place in range(len(whole)):
        for bits in (1, 8, 128):
            run.checkpoint.write_bytes(
                whole[:place] + bytes([whole[place] ^ bits]) + whole[place + 1 :]
            )
            with contextlib.suppress(KbidirError):
                assert run.state() == {"step": 1}
                assert all(array.tolist() == [1.5, 2.5] for _, array in run.arrays())


def test_a_changed_byte_in_a_model_is_noticed(finished):
    data = bytearray(finished.model.read_bytes())
    data[len(data) // 2] ^= 1
    finished.model.write_bytes(data)
    with pytest.raises(KbidirError, match="model.keras .*checksum.*delete it"):
        refit(finished)
    with pytest.raises(KbidirError, match="model.keras .*checksum"):
        load_model(finished, "float32")


def test_a_lost_model_is_made_again_from_the_checkpoint(finished):
    last = events(finished, "valid")[-1]
    finished.model.unlink()
    refit(finished, "data.test=[]")
    assert events(finished, "valid")[-1]["perplexity"] == pytest.approx(last["perplexity"])
    assert finished.state()["best_step"] == finished.state()["step"] == last["step"]
    load_model(finished, "float32")


def test_a_read_only_run_opens_but_does_not_train(finished, monkeypatch):
    def refuse(path, *_, **__):
        raise OSError(errno.EROFS, "Read-only file system", path)

    before = contents(finished.folder)
    with monkeypatch.context() as patch:
        patch.setattr("os.open", refuse)
        Run.open(finished.folder).pipelines()
        with pytest.raises(KbidirError, match="Read-only file system; make it writable"):
            refit(finished, "training.max_steps=305")
    assert contents(finished.folder) == before


def test_a_run_that_is_moved_while_it_trains_is_not_made_again(finished, tmp_path):
    state = finished.state()
    with pytest.raises(KbidirError, match="was moved or deleted"), finished.claimed():
        finished.folder.rename(tmp_path / "elsewhere")
        finished.write_checkpoint({}, {})
    assert not finished.folder.exists()
    assert Run(tmp_path / "elsewhere").state() == state


def test_a_run_in_a_newer_format_is_left_alone(finished):
    (finished.folder / "run.json").write_text(json.dumps({"format": FORMAT + 1}))
    before = contents(finished.folder)
    for use in (refit, lambda run: Run.open(run.folder)):
        with pytest.raises(KbidirError, match="newer kbidir"):
            use(finished)
    assert contents(finished.folder) == before
