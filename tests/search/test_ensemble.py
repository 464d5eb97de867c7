import numpy as np
import tensorflow as tf

from kbidir.config import SearchConfig
from kbidir.search.directions import search
from kbidir.search.ensemble import Ensemble
from tests.search.test_beam import FORBIDDEN, SOURCE, Table, words_of


def test_an_ensemble_searches_and_scores_by_its_members_mean_log_probability():
    tables, memory = [Table(1), Table(2)], (None, None)
    ensemble, config = Ensemble(tables, [True, True]), SearchConfig(beam=3, nbest=3, max_length=4)
    ranked = search({"forward": ensemble}, {"forward": memory}, SOURCE, config, FORBIDDEN)
    expected = [np.mean([t.log_prob(0, words) for t in tables]) for words in words_of(ranked, 0)]
    np.testing.assert_allclose(ranked.log_probs["forward"][0], expected, rtol=1e-5)
    forced = ensemble.score(memory, tf.zeros([3], tf.int32), ranked.ids[0])
    np.testing.assert_allclose(forced, expected, rtol=1e-5)
