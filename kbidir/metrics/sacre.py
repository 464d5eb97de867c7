"""BLEU, chrF and TER, computed by sacreBLEU."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER

from kbidir.metrics.edits import ter_edits
from kbidir.metrics.metric import Array, Lines
from kbidir.metrics.tokenization import Tokenizer


class _SacreMetric:
    """sacreBLEU has no public route to sentence statistics. Its own paired tests take this one."""

    def __init__(self, metric: BLEU | CHRF | TER, references: Sequence[Lines]) -> None:
        metric._ref_cache = metric._cache_references(references)
        self._metric = metric
        self.signature = str(metric.get_signature())

    def statistics(self, hypotheses: Lines) -> Array:
        return np.array(self._metric._extract_corpus_statistics(hypotheses, None), dtype=float)

    def value(self, totals: Sequence[float]) -> float:
        return float(self._metric._compute_score_from_stats(totals).score)  # type: ignore[arg-type]


class Bleu(_SacreMetric):
    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        # `force` only silences the warning about text that looks tokenized.
        metric = BLEU(lowercase=tokenizer.lowercase, force=True, tokenize=tokenizer.name)
        metric.tokenizer = tokenizer.sacre
        super().__init__(metric, references)


class Chrf(_SacreMetric):
    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        super().__init__(CHRF(lowercase=tokenizer.lowercase), references)


class _FasterTER(TER):
    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict) -> list[float]:
        references = ref_kwargs["ref_words"]
        edits = min(ter_edits(hypothesis.split(), words) for words in references)
        return [edits, sum(map(len, references)) / len(references)]


class Ter(_SacreMetric):
    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        # TER cuts at spaces, so an unspaced sentence would be a single word without these options.
        unspaced = tokenizer.name in ("zh", "char", "ja-mecab")
        cased = not tokenizer.lowercase
        metric = _FasterTER(normalized=unspaced, asian_support=unspaced, case_sensitive=cased)
        super().__init__(metric, references)
