"""Writes SmolLM2 or SmolLM3 as a GGUF file for llama.cpp, a tensor at a time. Runs in a child process."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from memory.models.builtin_model import GB, GGUF_FILE, MODELS
from memory.models.cache import announce, convert_once
from memory.models.checkpoint import (
    SHARD_INDEX,
    SHARDS,
    WEIGHTS_FILE,
    Weights,
    fetch,
    read_json,
    with_progress,
)

Config = dict[str, Any]

Q4_0 = gguf.GGMLQuantizationType.Q4_0
Q8_0 = gguf.GGMLQuantizationType.Q8_0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    packing: gguf.GGMLQuantizationType  # of the layers' matrices
    template: Path | None = None  # in place of the published chat template

    def packing_of(self, name: str) -> gguf.GGMLQuantizationType:
        # The embedding also scores every token that is written, so it keeps 8 bits.
        return self.packing if ".layers." in name else Q8_0


# By the `model_type` in config.json
RECIPES = {
    "llama": Recipe(architecture=gguf.MODEL_ARCH.LLAMA, pre_tokenizer="smollm", packing=Q8_0),
    "smollm3": Recipe(
        architecture=gguf.MODEL_ARCH.SMOLLM3,
        pre_tokenizer="smaug-bpe",
        packing=Q4_0,
        template=Path(__file__).with_name("smollm3.jinja"),
    ),
}


def main(source: str, target: str) -> None:
    convert_once(_convert, source, Path(target))


def _convert(source: str, target: Path) -> None:
    if size := sum(sum(each.downloads.values()) for each in MODELS.values() if each.source == source):
        announce(
            f"Preparing the built-in chat model {source} (first run only, a {size / GB:.1f} GB download)"
        )
    folder = fetch(
        source, ["config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS_FILE, SHARD_INDEX, SHARDS]
    )
    config = read_json(folder / "config.json")
    recipe = RECIPES[config["model_type"]]
    weights = Weights(folder)
    announce("Converting it for llama.cpp, which takes about a minute")

    writer = gguf.GGUFWriter(target / GGUF_FILE, gguf.MODEL_ARCH_NAMES[recipe.architecture])
    _describe_architecture(writer, config, recipe)
    _describe_tokenizer(writer, folder, config, recipe)
    _describe_tensors(writer, weights, config, recipe)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name in with_progress(list(weights.shapes)):
        writer.write_tensor_data(_tensor(weights, name, config, recipe))
    writer.close()


def _describe_architecture(writer: gguf.GGUFWriter, config: Config, recipe: Recipe) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{recipe.packing.name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Config, recipe: Recipe) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    vocabulary |= {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    added = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(recipe.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if recipe.template:
        writer.add_chat_template(recipe.template.read_text(encoding="utf-8"))
    else:
        writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])


def _describe_tensors(writer: gguf.GGUFWriter, weights: Weights, config: Config, recipe: Recipe) -> None:
    """Declare the tensors: GGUF lists every tensor's size ahead of the data."""
    names = gguf.get_tensor_name_map(recipe.architecture, config["num_hidden_layers"])
    for name, shape in weights.shapes.items():
        gguf_name = f"{names[name.removesuffix('.weight')]}.weight"
        if len(shape) == 1:
            writer.add_tensor_info(gguf_name, shape, np.dtype(np.float32), 4 * shape[0])
        else:
            packing = recipe.packing_of(name)
            packed = gguf.quant_shape_to_byte_shape(shape, packing)
            writer.add_tensor_info(gguf_name, packed, np.dtype(np.uint8), math.prod(packed), packing)


def _tensor(weights: Weights, name: str, config: Config, recipe: Recipe) -> np.ndarray:
    if len(weights.shapes[name]) == 1:
        return weights.read(name)
    matrix = np.concatenate([gguf.quantize(block, recipe.packing_of(name)) for block in weights.blocks(name)])
    if name.endswith("q_proj.weight"):
        return _interleave_rotary_pairs(matrix, config["num_attention_heads"])
    if name.endswith("k_proj.weight"):
        return _interleave_rotary_pairs(matrix, config["num_key_value_heads"])
    return matrix


def _interleave_rotary_pairs(matrix: np.ndarray, heads: int) -> np.ndarray:
    """Reorder rows: the checkpoint pairs each head's two halves, and llama.cpp pairs neighbouring rows."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)
