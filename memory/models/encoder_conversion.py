"""Turns a BERT or (XLM-)RoBERTa sentence encoder into an int8 CTranslate2 model. Runs in a child process."""

import re
import shutil
from pathlib import Path
from typing import Any, Literal

import numpy as np
from ctranslate2 import specs

from memory.models.cache import ConversionFailed, announce, convert_once
from memory.models.checkpoint import WEIGHTS_FILE, Weights, fetch, read_json, with_progress
from memory.models.encoder_recipe import SENTENCEPIECE_FILE, TOKENIZER_FILE, Recipe, load_tokenizer

Config = dict[str, Any]

SETTINGS_FILES = [
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
]
ARCHITECTURES = {"bert", "roberta", "xlm-roberta"}
MODULES = {"Transformer", "Pooling", "Normalize"}
ACTIVATIONS = {
    "gelu": specs.Activation.GELU,
    "gelu_new": specs.Activation.GELUTanh,
    "relu": specs.Activation.RELU,
}
WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
MOST_TOKENS = 512  # attention over more would cost a small machine seconds and gigabytes


def main(source: str, target: str) -> None:
    convert_once(_convert, source, Path(target))


def _convert(source: str, target: Path) -> None:
    announce(f"Preparing the embedding model {source} (first run only)")
    # Settings first, so that an unsupported model is refused before its weights are downloaded.
    folder = fetch(source, SETTINGS_FILES)
    config = read_json(folder / "config.json")
    _require_supported(folder, config)
    recipe = _recipe(source, folder, config)
    recipe.save(target)

    folder = fetch(source, [WEIGHTS_FILE, SENTENCEPIECE_FILE, TOKENIZER_FILE])
    tokenizer = SENTENCEPIECE_FILE if (folder / SENTENCEPIECE_FILE).exists() else TOKENIZER_FILE
    shutil.copyfile(folder / tokenizer, target / tokenizer)
    load_tokenizer(target, recipe.max_tokens)  # a broken one must not be cached

    model = _EncoderBuilder(Weights(folder), config).build()
    model.validate()
    model.save(str(target))


def _require_supported(folder: Path, config: Config) -> None:
    if (
        config.get("model_type") not in ARCHITECTURES
        or config.get("position_embedding_type", "absolute") != "absolute"
        or config.get("hidden_act") not in ACTIVATIONS
    ):
        raise ConversionFailed("it is not a plain BERT, RoBERTa or XLM-RoBERTa encoder")
    for module in read_json(folder / "modules.json", optional=True):
        if (kind := module["type"].rpartition(".")[2]) not in MODULES:
            raise ConversionFailed(f"its {kind} layer is not supported")


def _recipe(source: str, folder: Path, config: Config) -> Recipe:
    sentence = read_json(folder / "sentence_bert_config.json", optional=True)
    prompts = read_json(folder / "config_sentence_transformers.json", optional=True).get("prompts") or {}
    # The E5 family was trained with prefixes, but says so only in its model cards.
    if not any(prompts.values()) and "e5" in re.split(r"[-_.]", Path(source).name.lower()):
        prompts = {"query": "query: ", "passage": "passage: "}
    positions = config["max_position_embeddings"] - _first_position(config)
    return Recipe(
        dimensions=config["hidden_size"],
        max_tokens=min(sentence.get("max_seq_length") or positions, positions, MOST_TOKENS),
        pooling=_pooling(read_json(folder / "1_Pooling/config.json", optional=True)),
        lowercase=sentence.get("do_lower_case", False),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def _pooling(config: Config) -> Literal["mean", "cls"]:
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on and "_mode_" in key]
    match config.get("pooling_mode") or "+".join(flags):
        case "" | "mean" | "mean_tokens":
            return "mean"
        case "cls" | "cls_token":
            return "cls"
        case other:
            raise ConversionFailed(f"its pooling ({other}) is not supported")


def _first_position(config: Config) -> int:
    """The first token's position. RoBERTa counts from just past its padding id."""
    return 0 if config["model_type"] == "bert" else int(config.get("pad_token_id", 1)) + 1


class _ModelWithoutVocabulary(specs.TransformerEncoderModelSpec):  # type: ignore[misc]
    """A spec with no vocabulary: the encoder is fed ids, and needn't hold 250,000 strings."""

    def get_vocabulary_size(self) -> int:
        return 1


class _EncoderBuilder:
    def __init__(self, weights: Weights, config: Config) -> None:
        self._weights = weights
        self._config = config
        # Checkpoints saved with a task head keep the encoder under a prefix such as "bert.".
        self._prefix = next(
            name.removesuffix(WORD_EMBEDDINGS) for name in weights.shapes if name.endswith(WORD_EMBEDDINGS)
        )

    def build(self) -> Any:
        encoder = specs.TransformerEncoderSpec(
            self._config["num_hidden_layers"],
            self._config["num_attention_heads"],
            pre_norm=False,
            activation=ACTIVATIONS[self._config["hidden_act"]],
            layernorm_embedding=True,
        )
        self._set_embeddings(encoder)
        for index, layer in enumerate(with_progress(encoder.layer)):
            self._set_layer(layer, f"encoder.layer.{index}")

        model = _ModelWithoutVocabulary(encoder)
        model.config.layer_norm_epsilon = self._config["layer_norm_eps"]
        model.config.unk_token = "<unk>"
        model.register_vocabulary(["<unk>"])
        return model

    def _set_embeddings(self, encoder: Any) -> None:
        encoder.scale_embeddings = False
        self._set_int8(encoder.embeddings[0], WORD_EMBEDDINGS)
        # Every token is of type 0, so that row can be added to the positions once and for all.
        positions = self._read("embeddings.position_embeddings.weight")[_first_position(self._config) :]
        token_type = self._read("embeddings.token_type_embeddings.weight")[0]
        encoder.position_encodings.encodings = positions + token_type
        self._set_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")

    def _set_layer(self, layer: Any, name: str) -> None:
        projections = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self._set_linear(layer.self_attention.linear[0], *projections)
        self._set_linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        self._set_norm(layer.self_attention.layer_norm, f"{name}.attention.output.LayerNorm")
        self._set_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        self._set_linear(layer.ffn.linear_1, f"{name}.output.dense")
        self._set_norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")

    def _set_norm(self, norm: Any, name: str) -> None:
        norm.gamma = self._read(f"{name}.weight")
        norm.beta = self._read(f"{name}.bias")

    def _set_linear(self, linear: Any, *names: str) -> None:
        self._set_int8(linear, *(f"{name}.weight" for name in names))
        linear.bias = np.concatenate([self._read(f"{name}.bias") for name in names])

    def _set_int8(self, layer: Any, *names: str) -> None:
        """Stacks and quantizes matrices block by block: CTranslate2's own way needs whole float copies."""
        rows, scales = [], []
        for name in names:
            for block in self._weights.blocks(self._prefix + name):
                scale = 127 / np.maximum(np.abs(block).max(axis=1), 1e-12)
                rows.append(np.rint(block * scale[:, None]).astype(np.int8))
                scales.append(scale)
        layer.weight = np.concatenate(rows)
        layer.weight_scale = np.concatenate(scales)

    def _read(self, name: str) -> np.ndarray:
        return self._weights.read(self._prefix + name)
