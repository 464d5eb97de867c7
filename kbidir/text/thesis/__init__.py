"""The text pipeline of Yang 2018, section 4.1: words, true case, subwords, a vocabulary."""

from kbidir.text.thesis.pipeline import ThesisPipeline

__all__ = ["ThesisPipeline"]
