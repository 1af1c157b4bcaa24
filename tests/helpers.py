import csv
import os
import socket
import subprocess
import sysconfig
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import psutil

from vidcodex.scoring.decision import Classifier

REPOSITORY = Path(__file__).parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))


def start(program, *arguments, cwd=None, env=None):
    """Start an installed program as a user does who has not activated the environment."""
    path = [part for part in os.environ["PATH"].split(os.pathsep) if Path(part) != SCRIPTS]
    return subprocess.Popen(
        [SCRIPTS / program, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PATH": os.pathsep.join(path), **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def command(program, *arguments, cwd=None, env=None, status=0):
    done = finish(start(program, *arguments, cwd=cwd, env=env))
    assert done.returncode == status, done.stdout + done.stderr
    return done


def wait_for(condition, seconds=300, *, every_s=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every_s)
    return result


def processes_in(folder):
    """List the living processes whose current folder is `folder`."""
    return [p for p in psutil.process_iter(["cwd", "cmdline"]) if p.info["cwd"] == str(folder)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def write_table(path, rows, header=("video", "label", "explanation")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_video(path, images, *, codec="h264", times=None, rotation=0, options=None):
    """Write RGB images at 10 frames a second, or at `times`, in tenths of a second."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=10)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.gop_size = 8
        stream.codec_context.options = {"qmin": "1", "qmax": "1"} if codec == "mpeg4" else {}
        if rotation:
            stream.set_display_rotation(rotation)
        for image, tick in zip(images, times or range(len(images)), strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def counting_images(count):
    """Give grey images whose level is six times their number."""
    return [np.full((48, 64, 3), 6 * number, np.uint8) for number in range(count)]


def linear_classifier(weights, bases):
    """Each concept's usual score is 0.1, and half of every label's clips hold it."""
    weights = np.array(weights, float)

    def run(concepts):
        by_clip = np.broadcast_to(weights, (len(concepts), *weights.shape))
        return concepts @ weights.T + bases, np.ones_like(concepts), by_clip

    return Classifier(run, np.full(weights.shape[1], 0.1), np.full(weights.shape, 0.5))


def save_untrained(name, folder):
    """Save a timm model with random weights, so that nothing is downloaded."""
    import timm
    from timm.models._hub import save_for_hf

    model = timm.create_model(name).eval()
    save_for_hf(model, folder, safe_serialization=True)
    return model
