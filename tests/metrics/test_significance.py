from itertools import product

import numpy as np
import pytest

from kbidir.metrics import significance
from kbidir.metrics.significance import confidence_interval, paired_p_value


class Mean:
    def value(self, totals):
        return totals[0] / totals[1]


def table(values):
    return np.column_stack([values, np.ones(len(values))])


def test_the_interval_of_a_mean_is_the_textbook_one():
    values = np.random.default_rng(0).normal(size=400)
    margin = 1.96 * values.std() / np.sqrt(len(values))
    assert confidence_interval(Mean(), table(values), 4000, seed=1) == pytest.approx(
        (values.mean() - margin, values.mean() + margin), abs=0.07 * margin
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_p_value_approaches_that_of_every_possible_exchange(seed):
    system, baseline = np.random.default_rng(seed).normal(size=(2, 8))
    gaps = np.abs(np.array(list(product([1, -1], repeat=8))) @ (system - baseline))
    exact = np.mean(gaps >= gaps[0] - 1e-12)
    p_value = paired_p_value(Mean(), table(system), table(baseline), 5000, seed=1)
    assert p_value == pytest.approx(exact, abs=0.02)


def test_a_small_gain_on_every_sentence_is_significant_in_either_order():
    values = np.random.default_rng(0).normal(size=50)
    better, worse = table(values + 0.01), table(values)
    assert paired_p_value(Mean(), better, worse, 999, seed=1) == 0.001
    assert paired_p_value(Mean(), worse, better, 999, seed=1) == 0.001


def test_one_sentence_proves_nothing():
    assert paired_p_value(Mean(), table([0.9]), table([0.1]), 100, seed=1) == 1


def test_drawing_in_parts_changes_nothing(monkeypatch):
    system, baseline = map(table, np.random.default_rng(0).normal(size=(2, 20)))

    def figures():
        interval = confidence_interval(Mean(), system, 100, seed=1)
        return *interval, paired_p_value(Mean(), system, baseline, 100, seed=1)

    whole = figures()
    monkeypatch.setattr(significance, "_DRAWS_AT_ONCE", 140)
    assert figures() == pytest.approx(whole)
