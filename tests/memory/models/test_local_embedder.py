import asyncio
import json

import numpy as np
import platformdirs
import pytest
from safetensors.numpy import save_file

from memory.errors import KenangError
from memory.models.local_embedder import LocalEmbedder


@pytest.fixture
def embedder(embedder):
    return embedder.uncached


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty cache of converted models."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return platformdirs.user_cache_path("kenang") / "models"


@pytest.fixture
def tiny_e5(tmp_path):
    """A one-layer BERT with random weights, laid out as a published model is."""
    folder = tmp_path / "tiny-e5"
    folder.mkdir()
    words = ["[UNK]", "query:", "passage:", "dog", "cat"]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {w: i for i, w in enumerate(words)}},
    }
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 16,
        "layer_norm_eps": 1e-12,
    }
    shapes = {f"embeddings.{kind}_embeddings.weight": (16, 16) for kind in ("word", "position", "token_type")}
    layer = "encoder.layer.0"
    for name in ("self.query", "self.key", "self.value", "output.dense"):
        shapes |= {f"{layer}.attention.{name}.weight": (16, 16), f"{layer}.attention.{name}.bias": (16,)}
    for name in ("intermediate", "output"):
        shapes |= {f"{layer}.{name}.dense.weight": (16, 16), f"{layer}.{name}.dense.bias": (16,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (16,), f"{name}.LayerNorm.bias": (16,)}
    random = np.random.default_rng(0)
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


async def test_a_translation_is_closer_than_another_subject(embedder):
    english, indonesian, other = await embedder.embed(
        ["my dog is called Bimo", "nama anjingku Bimo", "the launch moves to March"]
    )
    assert english @ indonesian > 0.9
    assert english @ other < 0.3


async def test_any_text_gets_a_unit_vector(embedder):
    vectors = await embedder.embed(["", "  ", "word " * 200_000, "x" * 1_000_000, "a\ud800\x00b", "🐕"])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(6), abs=1e-5)


async def test_no_texts_give_no_rows(embedder):
    assert (await embedder.embed([])).shape == (0, 384)


async def test_rows_keep_the_order_of_the_texts(embedder):
    texts = ["tea", "the printer is late again " * 20, "I moved to Bandung last year", "rain"]
    alone = np.concatenate([await embedder.embed([text]) for text in texts])
    assert (alone * await embedder.embed(texts)).sum(axis=1).min() > 0.99


async def test_a_query_overtakes_bulk_work_and_is_unchanged_by_it(embedder):
    [alone] = await embedder.embed(["my dog"], query=True)
    bulk = asyncio.create_task(embedder.embed(["a message from long ago " * 10] * 3000))
    await asyncio.sleep(0.3)
    beside, _ = await embedder.embed(["my dog", "a much longer question about something else"], query=True)
    assert bulk.cancel(), "the query waited for the bulk work"
    assert np.array_equal(alone, beside)


async def test_a_folder_is_converted_once_and_gets_its_prefixes(models, tiny_e5, capfd):
    embedder = LocalEmbedder(str(tiny_e5))
    first = capfd.readouterr()
    assert "Preparing" in first.err
    assert first.out == ""
    assert not np.allclose(await embedder.embed(["dog"]), await embedder.embed(["dog"], query=True))

    assert LocalEmbedder(str(tiny_e5)).name == str(tiny_e5)
    assert capfd.readouterr().err == ""


def test_damaged_weights_are_refused_and_leave_nothing_behind(models, tiny_e5):
    (tiny_e5 / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(KenangError, match=r"damaged.*KENANG_EMBEDDING_MODEL"):
        LocalEmbedder(str(tiny_e5))
    assert not [path for path in models.iterdir() if path.is_dir()]


def test_another_architecture_is_refused(models, tiny_e5):
    (tiny_e5 / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(KenangError, match=r"not a plain BERT.*KENANG_EMBEDDING_MODEL"):
        LocalEmbedder(str(tiny_e5))


def test_a_missing_folder_is_refused(models, tmp_path):
    with pytest.raises(KenangError, match=r"neither a folder.*KENANG_EMBEDDING_MODEL"):
        LocalEmbedder(str(tmp_path / "missing"))
