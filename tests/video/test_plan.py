import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.video.packets import Coded
from vidcodex.video.plan import MAX_WAITING_BYTES, Moment, Planner


def stream_of(frames, group, size=1):
    """At one frame a second, each pair after a keyframe is coded in reverse."""
    order = []
    for key in range(0, frames, group):
        rest = list(range(key + 1, min(key + group, frames)))
        order += [key, *(n for at in range(0, len(rest), 2) for n in rest[at : at + 2][::-1])]
    return [Coded(float(number), number % group == 0, size) for number in order]


def steps_for(stream, times, group):
    def jump(time_s):
        return iter(stream[max(int(time_s), 0) // group * group :])

    keys = np.arange(0.0, len(stream), group)
    return list(Planner(jump, keys, reordering=1).steps([Moment(time) for time in times]))


@given(st.integers(1, 40), st.lists(st.integers(0, 199), min_size=1, max_size=12))
def test_it_decodes_from_each_samples_keyframe_to_the_sample_and_no_more(group, samples):
    stream, samples = stream_of(200, group), sorted(samples)
    steps = steps_for(stream, [sample + 0.5 for sample in samples], group)
    assert [step.wanted.time_s for step in steps if step.wanted] == samples

    order = [coded.time_s for coded in stream]
    needed = {at for n in samples for at in range(n // group * group, order.index(n) + 1)}
    fed = [coded for step in steps if not step.ends_run for coded in step.packets]
    assert fed == [stream[at] for at in sorted(needed)]


def test_a_long_way_without_a_keyframe_is_not_held_in_memory():
    stream = stream_of(5000, 5000, size=MAX_WAITING_BYTES // 100)
    steps = [step for step in steps_for(stream, [4998.5], 5000) if not step.ends_run]
    assert [coded for step in steps for coded in step.packets] == stream[:4998]
    assert max(len(step.packets) for step in steps) < 200
