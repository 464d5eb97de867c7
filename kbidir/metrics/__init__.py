"""Translation quality. Nothing here imports TensorFlow."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from kbidir.languages import is_unspaced
from kbidir.metrics.score import Score


def bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str) -> Score:
    metric = BLEU(tokenize="char" if is_unspaced(language) else "13a", force=True)
    value = metric.corpus_score(hypotheses, references).score
    return Score(value, str(metric.get_signature()))
