import numpy as np

from vidcodex.features.shards import FeatureShards, write_shards
from vidcodex.features.streams import Streams


def test_clips_come_back_by_number_across_shards(tmp_path):
    clips = [None if n == 3 else np.full((2, 5), n, np.float16) for n in range(600)]
    write_shards(tmp_path, clips, shape=(2, 5), streams=Streams(3))
    shards, wanted = FeatureShards(tmp_path), np.array([0, 255, 256, 599])
    assert shards.mean_appearance(wanted).tolist() == [[n] * 3 for n in wanted]
    assert np.flatnonzero(~shards.readable).tolist() == [3]
