import numpy as np
import pytest

from vidcodex.search.results import Trial, is_below_median, select_winner, selection_margin


def trial(number, right, status="finished"):
    """Its objective is its accuracy, from whether it gets each clip right."""
    right = np.array(right, float)
    without_each = (right.sum() - right) / (len(right) - 1)
    metrics = {"objective": right.mean()}
    values = {"train.beta": number}
    return Trial(
        number=number, values=values, status=status, metrics=metrics, jackknife=without_each
    )


def test_the_noise_is_the_paired_standard_error_times_the_expected_best():
    first, second = np.random.default_rng(0).random((2, 50)) < 0.7
    error = (first.astype(int) - second).std(ddof=1) / 50**0.5
    assert selection_margin(trial(1, first), trial(2, second), trials=20) == pytest.approx(
        error * 2.4477, 1e-4
    )


def test_the_defaults_stay_among_equals_and_lose_to_a_real_gain():
    rng = np.random.default_rng(0)

    def winner(gain):
        trials = [trial(n, rng.random(200) < 0.6 + gain * (n == 5)) for n in range(1, 21)]
        return select_winner("", trials).winner

    assert np.mean([winner(0) == 1 for _ in range(30)]) >= 0.8
    assert np.mean([winner(0.25) == 5 for _ in range(10)]) >= 0.9


def test_only_a_finished_trial_can_win():
    defaults, lucky = trial(1, [0, 0, 0, 0]), trial(2, [1, 1, 1, 1], "stopped")
    assert select_winner("", [defaults, lucky]).winner == 1
    failed = Trial(number=1, values={}, status="refused", error="no concepts")
    standings = select_winner("", [failed, lucky, trial(3, [0, 1, 0, 0])])
    assert standings.winning_values == {"train.beta": 3}


def test_the_defaults_stay_if_time_ran_out_before_they_finished():
    assert select_winner("", [trial(2, [1, 1])]).winning_values == {}


def test_a_trial_lags_below_the_median_of_at_least_two():
    earlier = [trial(1, [1, 1]).model_copy(update={"early_objective": x}) for x in (0.2, 0.4, 0.9)]
    assert [is_below_median(trial(4, right), earlier) for right in ([0, 1], [0, 0, 1])] == [
        False,
        True,
    ]
    assert not is_below_median(trial(4, [0, 0]), earlier[:1])
