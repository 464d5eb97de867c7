"""What predicts a sentence's chrF? python -m benchmarks.confidence RUN CORPUS"""

import sys

import numpy as np
from sacrebleu import sentence_chrf

import kbidir
from kbidir.corpus import read_pairs


def main(run: str, corpus: str) -> None:
    translator = kbidir.Translator.load(run)
    pairs = list(read_pairs([corpus], translator.config.data))
    best = [found[0] for found in translator.hypotheses(pair.source for pair in pairs)]
    chrf = [sentence_chrf(h.text, [pair.target]).score for h, pair in zip(best, pairs, strict=True)]
    tokens = np.array([len(row) + 1 for row in translator.target.encode([h.text for h in best])])
    forward, backward = np.array([list(h.log_probs.values()) for h in best]).T / tokens
    signals = {
        "confidence": [h.confidence for h in best],
        "the same from the forward decoder alone": np.exp(forward),
        "agreement of the decoders": -abs(forward - backward),
        "few untranslated words": [-len(h.untranslated) for h in best] / tokens,
    }
    for name, values in signals.items():
        print(f"{name}: Pearson {np.corrcoef(values, chrf)[0, 1]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
