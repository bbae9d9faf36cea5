"""Writes SmolLM2 as a Q8_0 GGUF file for llama.cpp, a tensor at a time. Runs in a child process."""

import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from memory.models.builtin_model import GGUF_FILE
from memory.models.cache import announce, convert_once
from memory.models.checkpoint import WEIGHTS_FILE, Weights, fetch, read_json, with_progress

Config = dict[str, Any]

Q8_0 = gguf.GGMLQuantizationType.Q8_0


def main(source: str, target: str) -> None:
    convert_once(_convert, source, Path(target))


def _convert(source: str, target: Path) -> None:
    announce(f"Preparing the built-in chat model {source} (first run only, a 3.4 GB download)")
    folder = fetch(source, ["config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS_FILE])
    config = read_json(folder / "config.json")
    weights = Weights(folder)
    announce("Converting it for llama.cpp, which takes about a minute")

    writer = gguf.GGUFWriter(target / GGUF_FILE, "llama")
    _describe_architecture(writer, config)
    _describe_tokenizer(writer, folder, config)
    _describe_tensors(writer, weights, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name in with_progress(list(weights.shapes)):
        writer.write_tensor_data(_tensor(weights, name, config))
    writer.close()


def _describe_architecture(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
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


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])


def _describe_tensors(writer: gguf.GGUFWriter, weights: Weights, config: Config) -> None:
    """Declare the tensors: GGUF lists every tensor's size ahead of the data."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, shape in weights.shapes.items():
        gguf_name = f"{names[name.removesuffix('.weight')]}.weight"
        if len(shape) == 1:
            writer.add_tensor_info(gguf_name, shape, np.dtype(np.float32), 4 * shape[0])
        else:
            packed = gguf.quant_shape_to_byte_shape(shape, Q8_0)
            writer.add_tensor_info(gguf_name, packed, np.dtype(np.uint8), math.prod(packed), Q8_0)


def _tensor(weights: Weights, name: str, config: Config) -> np.ndarray:
    if len(weights.shapes[name]) == 1:
        return weights.read(name)
    matrix = np.concatenate([gguf.quantize(block, Q8_0) for block in weights.blocks(name)])
    if name.endswith("q_proj.weight"):
        return _interleave_rotary_pairs(matrix, config["num_attention_heads"])
    if name.endswith("k_proj.weight"):
        return _interleave_rotary_pairs(matrix, config["num_key_value_heads"])
    return matrix


def _interleave_rotary_pairs(matrix: np.ndarray, heads: int) -> np.ndarray:
    """Reorder rows: the checkpoint pairs each head's two halves, and llama.cpp pairs neighbouring rows."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)
