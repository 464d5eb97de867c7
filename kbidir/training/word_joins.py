"""Which ids of a vocabulary are parts of a word."""

from collections.abc import Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor

from kbidir.symbols import FIRST_TEXT_ID
from kbidir.text import TextPipeline
from kbidir.text.chinese import is_segmented
from kbidir.text.pieces import SentencePiecePipeline
from kbidir.text.thesis import ThesisPipeline
from kbidir.text.thesis.subwords import CONTINUES

_SPACE = "▁"
_LATER_BYTES = {f"<0x{byte:02X}>" for byte in range(0x80, 0xC0)}  # of a character in UTF-8


def word_joins(pipeline: TextPipeline, sample: Sequence[str]) -> np.ndarray:
    """[V, 2]: whether each id is one word with the token before it, and with the token after it.

    If `sample` is unsegmented Chinese or Japanese, each SentencePiece piece counts as a word.
    """
    joins = np.zeros((pipeline.size, 2), bool)
    if isinstance(pipeline, ThesisPipeline):
        joins[:, 1] = [token.endswith(CONTINUES) for token in pipeline.tokens]
    elif isinstance(pipeline, SentencePiecePipeline):
        processor = SentencePieceProcessor(model_proto=pipeline.model)
        spaced = is_segmented(sample)
        for index in range(FIRST_TEXT_ID, pipeline.size):
            piece = processor.id_to_piece(index)
            follows = not piece.startswith(_SPACE) if spaced else piece in _LATER_BYTES
            joins[index] = follows, piece == _SPACE
    return joins
