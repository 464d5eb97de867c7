"""The Keras layers and the model.

Shapes: B batch, S source, T target, K beam, N hypotheses or tokens, V vocabulary, E embedding,
H hidden. Sequences of vectors are time-major, so that one step is one contiguous block.
"""

from kbidir.model.attention import AdditiveAttention, BahdanauAttention, NoAttention
from kbidir.model.decoder import Decoder
from kbidir.model.embedding import Embedding
from kbidir.model.encoder import Encoder
from kbidir.model.generator import Generator
from kbidir.model.regularizer import Regularizer
from kbidir.model.translation_model import TranslationModel

__all__ = [
    "AdditiveAttention",
    "BahdanauAttention",
    "Decoder",
    "Embedding",
    "Encoder",
    "Generator",
    "NoAttention",
    "Regularizer",
    "TranslationModel",
]
