"""What preparation leaves in its folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kbidir.errors import KbidirError
from kbidir.preparation.encoded import EncodedCorpus, Sentences
from kbidir.text import TextPipeline, load_pipeline

SOURCE = "source"
TARGET = "target"
TRAIN = "train"
POSITIONS = "train/positions"
VALID = "valid"
VALID_TEXT = "valid.json"
DROPPED_PAIRS = "dropped.jsonl"
SUMMARY = "summary.json"


@dataclass(frozen=True, eq=False)
class Prepared:
    source: TextPipeline
    target: TextPipeline
    train: EncodedCorpus
    # With `data.alignments`, token for token beside `train.source`: the first target word that the
    # token's word is linked to, or -1.
    positions: Sentences | None
    valid: EncodedCorpus
    valid_text: list[tuple[str, str]]  # Untouched, and row by row the text of `valid`.
    kept: int  # Pairs of the corpus, each counted once. `train` holds their copies too.
    dropped: dict[str, int]  # Reason -> number of pairs.

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            summary = json.loads((folder / SUMMARY).read_bytes())
            valid_text = json.loads((folder / VALID_TEXT).read_bytes())
            return cls(
                source=load_pipeline(folder / SOURCE),
                target=load_pipeline(folder / TARGET),
                train=EncodedCorpus.load(folder / TRAIN),
                positions=Sentences.load(folder / POSITIONS) if summary["aligned"] else None,
                valid=EncodedCorpus.load(folder / VALID),
                valid_text=[(source, target) for source, target in valid_text],
                kept=summary["kept"],
                dropped=summary["dropped"],
            )
        except (OSError, ValueError, KeyError) as error:
            raise KbidirError(
                f"the prepared data in {folder} is damaged ({error}); "
                "restore the run folder from a copy, or fit again into a new one"
            ) from error
