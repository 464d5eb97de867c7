"""Byte pair encoding of words (Yang 2018, algorithm 1), written `sub@@ word`."""

import io
from collections import Counter
from collections.abc import Iterable
from typing import Self

import sentencepiece

from kbidir.text.piece_models import ERRORS_ONLY

CONTINUES = "@@"
_END_OF_WORD = "▁"
_LONGEST_WORD = 1000  # In characters; the trainer would skip one of over 4,192 bytes.


class Subwords:
    """SentencePiece does the merging, set to work as Sennrich et al. (2016) describe.

    The end of a word is a symbol of its own, and any two neighbours within a word may merge.
    """

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.LoadFromSerializedProto(model)

    @classmethod
    def learn(cls, words: Counter[str], merges: int) -> Self:
        counts = [(word[:_LONGEST_WORD], count) for word, count in sorted(words.items())]
        alphabet = {_END_OF_WORD}.union(*(word for word, _ in counts))
        written = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counts),
            input_format="tsv",
            model_writer=written,
            model_type="bpe",
            vocab_size=1 + len(alphabet) + merges,  # With SentencePiece's own unknown piece.
            bos_id=-1,
            eos_id=-1,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            treat_whitespace_as_suffix=True,
            split_by_unicode_script=False,
            split_by_number=False,
            max_sentencepiece_length=64,
            minloglevel=ERRORS_ONLY,
        )
        return cls(written.getvalue())

    def split(self, word: str) -> list[str]:
        pieces = [piece.rstrip(_END_OF_WORD) for piece in self._processor.encode_as_pieces(word)]
        *leading, last = filter(None, pieces)
        return [piece + CONTINUES for piece in leading] + [last]

    @staticmethod
    def join(tokens: Iterable[str]) -> list[str]:
        return (" ".join(tokens) + " ").replace(CONTINUES + " ", "").split()
