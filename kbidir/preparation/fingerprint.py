"""Tells whether two configs name the same text."""

import hashlib

from kbidir.config import Config
from kbidir.corpus import read_pairs
from kbidir.preparation.selection import read_training


def fingerprint(config: Config) -> str:
    """A hash of the training and validation pairs, whatever their paths, formats and encodings.

    It covers their alignments, weights and scores too, where the config uses them.
    """
    data = config.data
    digest = hashlib.sha256()
    for pairs, scored in ((read_training(data), data.best), (read_pairs(data.valid, data), None)):
        for source, target, _, _, score, alignment, copies in pairs:
            notes = scored and score, alignment and alignment.links, copies
            # The lengths keep text that moves to a neighbouring field from hashing the same.
            digest.update(f"{notes} {len(source)} {len(target)} {source}{target}".encode())
        digest.update(b"end")
    return digest.hexdigest()
