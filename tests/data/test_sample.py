from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.data.sample.animation import draw_frame, invent_ballpark
from vidcodex.data.sample.generate import generate_sample
from vidcodex.data.sample.plays import LABELS, SECONDS, Event, invent_play


@given(st.integers())
def test_timing_says_nothing_of_the_label_and_events_fit_the_clip(seed):
    plays = [invent_play(label, Random(seed)) for label in LABELS]
    assert len({(play.released, play.arrives) for play in plays}) == 1
    assert all(0 <= start < end <= SECONDS for play in plays for start, end in play.events.values())


def test_a_retreat_shows_the_frames_of_a_steal_in_reverse():
    steal, retreat = (invent_play(label, Random(1)) for label in ("steal", "retreat"))
    park, (start, end) = invent_ballpark(Random(1)), steal.events[Event.RUN_ON]

    def frames(play, times):
        return np.array([draw_frame(play, park, time) for time in times])

    outside, during = [0.2, 0.9, start - 0.01, end + 0.01], np.linspace(start, end, 9)[1:-1]
    assert (frames(steal, outside) == frames(retreat, outside)).all()
    assert (frames(steal, during) != frames(retreat, during)).any()
    assert (frames(steal, during) != frames(retreat, during[::-1])).mean() < 1e-3


def test_contact_is_small_and_brief():
    foul, park = invent_play("foul", Random(2)), invent_ballpark(Random(2))
    start, end = foul.events[Event.CONTACT]
    quiet = replace(foul, events=foul.events | {Event.CONTACT: (0, 0)})
    with_it, without = (np.array(draw_frame(play, park, start + 0.1)) for play in (foul, quiet))
    assert end - start < SECONDS / 10
    assert 0 < (with_it != without).any(axis=2).mean() < 0.01


def test_the_sample_is_the_same_each_time(tmp_path):
    for name in "ab":
        generate_sample(tmp_path / name, clips=5)
    a, b = ([p.read_bytes() for p in sorted((tmp_path / n).rglob("*.*"))] for n in "ab")
    assert a == b
    table, events = (pd.read_csv(tmp_path / "a" / f"{n}.csv") for n in ("annotations", "events"))
    assert set(table["label"]) == {*LABELS, "none"}
    assert set(table["video"]) < set(events["video"])
