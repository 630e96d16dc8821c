"""Turns texts into sentence embeddings with an ONNX model. Needs the `semantic` extra."""

from agents.router.classifier import Embed


def load(model: str) -> Embed:
    raise NotImplementedError
