"""Translate with OpenNMT-py's inference engine."""

import os

from onmt.bin.translate import _get_parser
from onmt.inference_engine import InferenceEnginePY
from onmt.utils.parse import ArgumentParser
from sentencepiece import SentencePieceProcessor

from benchmarks.workers.timing import Request, Translate, serve


def load(request: Request) -> Translate:
    options = _get_parser().parse_args([*request["flags"], "-src=unused", f"-output={os.devnull}"])
    ArgumentParser.validate_translate_opts(options)
    ArgumentParser._get_all_transform_translate(options)
    ArgumentParser.validate_translate_opts_dynamic(options)
    engine = InferenceEnginePY(options)
    engine.translator.report_score = False
    # Its own SentencePiece transform would reload the model on every call.
    pieces = SentencePieceProcessor(request["pieces"])

    def translate(lines: list[str]) -> list[str]:
        _, nbests = engine.infer_list(
            [" ".join(pieces.encode(line, out_type=str)) for line in lines]
        )
        return [pieces.decode(nbest[0].split(" ")) for nbest in nbests]

    return translate


if __name__ == "__main__":
    serve(load)
