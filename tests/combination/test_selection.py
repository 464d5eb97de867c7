import numpy as np
import pytest

from kbidir.combination.selection import advantages, select

OURS, OTHERS = list("abc"), list("ABC")


def test_each_system_is_judged_against_its_own_mean_and_spread():
    # Ours is the less perplexing on every line. Normalized: -z, 0, z against 0, z, -z.
    found = advantages([np.log([[1, 2, 3], [200, 300, 100]])])
    assert found == pytest.approx(1.5**0.5 * np.array([1, 1, -2]))
    assert select(OURS, OTHERS, found, 2) == select(OURS, OTHERS, found, 0.6) == list("abC")
    assert [select(OURS, OTHERS, found, keep) for keep in (0, 1.0, 9)] == [OTHERS, OURS, OURS]


def test_an_ensembles_perplexity_is_the_geometric_mean_of_its_members():
    members = np.log([[[1, 2, 9], [4, 1, 2]], [[4, 8, 1], [9, 1, 2]]])
    assert advantages(members) == pytest.approx(advantages([np.log([[2, 4, 3], [6, 1, 2]])]))


def test_equal_perplexities_leave_the_choice_to_the_other_systems():
    assert advantages([np.log([[5, 5 + 1e-6], [1, 3]])]) == pytest.approx([-1, 1])


def test_a_line_with_no_score_is_not_ranked_and_gets_what_there_is():
    found = advantages([np.array([[np.nan, 1, 1], [1, np.nan, 9]])])
    assert select(["", "b", "c"], ["A", "", "C"], found, 0) == list("AbC")
    assert np.isnan(advantages([np.full((2, 1), np.nan)])).all()
