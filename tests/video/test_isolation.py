import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import faults
from helpers import REPOSITORY, command, counting_images, write_video
from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video import isolation
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.isolation import isolated

pytestmark = pytest.mark.slow


def test_a_crash_costs_that_call_alone():
    with pytest.raises(VideoError, match=r"the decoder crashed \(Segmentation fault"):
        isolated(faults.crash, b"")
    assert isolated(len, b"next") == 4


def test_a_hang_is_stopped_and_slow_work_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "MAX_STALL_S", 1)
    assert isolated(faults.plod, b"") == "done"
    with pytest.raises(VideoError, match="the decoder hung"):
        isolated(faults.hang, tmp_path / "id")
    assert not psutil.pid_exists(int((tmp_path / "id").read_text()))


def test_a_decoder_that_died_while_idle_costs_nothing():
    os.kill(first := isolated(faults.own_id, b""), signal.SIGKILL)
    assert isolated(faults.own_id, b"") != first


def test_a_relative_path_follows_its_callers_folder(tmp_path, monkeypatch):
    isolated(len, b"")
    monkeypatch.chdir(tmp_path)
    video = write_video(tmp_path / "a.mp4", counting_images(2)).relative_to(tmp_path)
    assert read_frames(Clip(video), Sampling(size=32)).duration_s == pytest.approx(0.2)


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    script = "from vidcodex.video.isolation import isolated; print(isolated(len, b'abc'))"
    (tmp_path / "script.py").write_text(script)
    assert command(sys.executable, "script.py", cwd=tmp_path).stdout == "3\n"


def test_a_hung_decoder_ends_when_its_caller_is_killed(tmp_path):
    program = (
        "import faults, pathlib, vidcodex.video.isolation as isolation; "
        f"isolation.isolated(faults.hang, pathlib.Path({str(note := tmp_path / 'id')!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=REPOSITORY / "tests") as caller:
        while caller.poll() is None and not (note.exists() and note.read_text()):
            time.sleep(0.02)
        decoder = psutil.Process(int(note.read_text()))
        caller.kill()
    for _ in range(100):
        if not decoder.is_running() or decoder.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.05)
    pytest.fail("the decoder outlived its caller")
