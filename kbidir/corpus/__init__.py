"""Files to lines and sentence pairs. `docs/corpora.md` lists the formats."""

from kbidir.corpus.decoding import decode_lines
from kbidir.corpus.entries import read_pairs
from kbidir.corpus.lines import read_lines
from kbidir.corpus.pair import Pair

__all__ = ["Pair", "decode_lines", "read_lines", "read_pairs"]
