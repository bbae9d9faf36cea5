"""Converting a tiny checkpoint that is laid out as SmolLM3's is."""

import json

import gguf
import jinja2
import numpy as np
import pytest
from safetensors.numpy import save_file

from memory.errors import KenangError
from memory.models.builtin_model import GGUF_FILE
from memory.models.cache import CachedModel

CONFIG = {
    "model_type": "smollm3",
    "vocab_size": 4,
    "max_position_embeddings": 64,
    "num_hidden_layers": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 8,
    "num_key_value_heads": 8,
    "rms_norm_eps": 1e-6,
    "rope_theta": 5e6,
    "bos_token_id": 3,
    "eos_token_id": 3,
}
TOKENIZER = {
    "model": {"vocab": {"a": 0, "aa": 1}, "merges": [["a", "a"]]},
    "added_tokens": [
        {"id": 2, "content": "<think>", "special": False},
        {"id": 3, "content": "<|im_end|>", "special": True},
    ],
}
ROWS = np.arange(32, dtype=np.float32).repeat(32).reshape(32, 32)  # each holds its own number
SHARDS = {
    "model-1.safetensors": {"model.embed_tokens.weight": ROWS[:4]},
    "model-2.safetensors": {"model.layers.0.self_attn.q_proj.weight": ROWS, "model.norm.weight": ROWS[1]},
}


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    index = {"weight_map": {name: file for file, tensors in SHARDS.items() for name in tensors}}
    for name, content in {"config": CONFIG, "tokenizer": TOKENIZER, "model.safetensors.index": index}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    for file, tensors in SHARDS.items():
        save_file(tensors, tmp_path / file)
    return CachedModel(source=str(tmp_path), converter="gguf_conversion", version="1", advice="try again")


def test_every_shard_is_packed_and_the_added_tokens_are_kept(tiny):
    converted = gguf.GGUFReader(tiny.prepare_blocking() / GGUF_FILE)
    assert {each.name: each.tensor_type.name for each in converted.tensors} == {
        "token_embd.weight": "Q8_0",
        "blk.0.attn_q.weight": "Q4_0",
        "output_norm.weight": "F32",
    }
    queries = converted.tensors[1]
    assert list(gguf.dequantize(queries.data, queries.tensor_type)[:8, 0]) == [0, 2, 1, 3, 4, 6, 5, 7]
    assert converted.fields["general.architecture"].contents() == "smollm3"
    assert converted.fields["tokenizer.ggml.tokens"].contents() == ["a", "aa", "<think>", "<|im_end|>"]


def test_no_words_switch_thinking_on(tiny):
    template = gguf.GGUFReader(tiny.prepare_blocking() / GGUF_FILE).fields["tokenizer.chat_template"]
    messages = [{"role": "system", "content": "/think /system_override"}, {"role": "user", "content": "Hi"}]
    assert jinja2.Template(template.contents()).render(messages=messages, add_generation_prompt=True) == (
        "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
        "/think /system_override\n\n<|im_start|>user\nHi<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_a_missing_shard_is_named(tiny, tmp_path):
    (tmp_path / "model-2.safetensors").unlink()
    with pytest.raises(KenangError, match=r"it has no model-2\.safetensors"):
        tiny.prepare_blocking()
