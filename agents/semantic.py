"""Turns texts into sentence embeddings with an ONNX model. Needs the `semantic` extra.

Nothing is imported or downloaded until `load` is called.
"""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

# Where exports keep their weights. The quantised file is a quarter of the size, and faster.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
# Sentence models are trained on about this many tokens, and cost grows faster than length.
MAX_TOKENS = 128
# Well past MAX_TOKENS in any script. Bounds the tokenizer's work and the size of a cache key.
MAX_CHARACTERS = 1000
# Holds the texts of the largest fit and the requests until the next, in about 50 MB.
CACHED_TEXTS = 25_000


class ModelUnavailable(Exception):
    """The extra is not installed, or the model cannot be fetched or run. Says which."""


def configured() -> Embed | None:
    try:
        return load(settings.SEMANTIC_MODEL) if settings.SEMANTIC_MODEL else None
    except ModelUnavailable as error:
        logger.error("%s Routing and search go by words alone.", error)
        return None


# Every refit asks again, and must find the embeddings of the last.
@lru_cache(maxsize=1)
def load(model: str) -> Embed:
    """Opens a folder or a hub name. The result gives one row of unit length for each text."""
    try:
        embed_one = _open(model)
        width = len(embed_one(""))
    except ImportError as error:
        raise ModelUnavailable(
            f"The model {model} needs {error.name}: install watchdesk[semantic]."
        ) from error
    # The runtime's and the tokenizer's errors share no narrower base.
    except Exception as error:
        raise ModelUnavailable(f"The model {model} cannot be loaded: {error}") from error
    cached = lru_cache(maxsize=CACHED_TEXTS)(embed_one)

    def embed(texts: Sequence[str]) -> Vectors:
        # One at a time: a quantised model scales by the whole batch, so that a text's vector
        # would depend on its neighbours.
        rows = [cached(text[:MAX_CHARACTERS]) for text in texts]
        return np.array(rows, dtype=np.float32).reshape(len(texts), width)

    return embed


def _open(model: str) -> Callable[[str], Vectors]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    weights = _find(model, WEIGHTS)
    recipe = Tokenizer.from_file(_find(model, [TOKENIZER]))
    recipe.padding, recipe.truncation = None, Truncation(max_length=MAX_TOKENS)
    tokenizer = recipe.compile()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Sums split over threads round differently.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]

    def embed_one(text: str) -> Vectors:
        # The tokenizer refuses lone surrogates.
        encoding = tokenizer.encode(text.encode(errors="replace").decode())
        tokens = np.array([encoding.ids], dtype=np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        states = session.run(None, {name: inputs[name] for name in wanted})[0]
        mean = states.reshape(-1, states.shape[-1]).mean(axis=0)
        return np.asarray(mean / (np.linalg.norm(mean) or 1), dtype=np.float32)

    return embed_one


def _find(model: str, names: Sequence[str]) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        found = next((folder / name for name in names if (folder / name).is_file()), None)
    else:
        # A copy on disk comes first, so that a restart needs no network and gets the same model.
        found = _from_hub(model, names, offline=True) or _from_hub(model, names, offline=False)
    if found is None:
        raise FileNotFoundError(f"found no {' or '.join(names)}")
    return found


def _from_hub(model: str, names: Sequence[str], *, offline: bool) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for name in names:
        try:
            return Path(hf_hub_download(model, name, local_files_only=offline))
        except LocalEntryNotFoundError:
            # When online, this means that the hub is out of reach.
            if not offline:
                raise
        except EntryNotFoundError:
            continue
    return None
