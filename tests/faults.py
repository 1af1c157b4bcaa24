"""What a decoder may do to its process. Each takes the place of the work on a video."""

import ctypes
import faulthandler
import os
import time

from vidcodex.video.isolation import still_working


def crash(video):
    faulthandler.disable()
    ctypes.string_at(0)


def hang(video):
    video.write_text(str(os.getpid()))
    time.sleep(600)


def plod(video):
    for _ in range(15):
        still_working()
        time.sleep(0.1)
    return "done"


def own_id(video):
    return os.getpid()
