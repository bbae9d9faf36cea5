from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from bot import models
from bot.settings import sources
from memory.errors import KenangError
from memory.machine import available_memory
from memory.models.builtin import builtin_server, check_room
from memory.models.builtin_model import GB, SMOLLM2, SMOLLM3

HOSTED = "KENANG_LLM_BASE_URL, KENANG_LLM_API_KEY and KENANG_LLM_MODEL"


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A roomy machine with empty caches and no cgroups."""
    machine = SimpleNamespace(available=16 * GB, free=100 * GB)
    monkeypatch.setattr("psutil.virtual_memory", lambda: machine)
    monkeypatch.setattr("shutil.disk_usage", lambda _: machine)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("memory.machine.CGROUP_ROOT", tmp_path / "cgroup")
    monkeypatch.setattr("memory.machine.OWN_CGROUPS", tmp_path / "own")
    return machine


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(str(content))


async def test_too_little_memory_is_reported_before_anything_is_fetched(machine, tmp_path):
    machine.available = 2 * GB
    with pytest.raises(KenangError, match=rf"needs 2\.\d GB of memory and only 2\.0 GB.*{HOSTED}"):
        async with builtin_server(SMOLLM3):
            pass
    assert not list(tmp_path.iterdir())


def test_the_disk_must_hold_the_download_and_the_conversion(machine):
    machine.free = 4 * GB
    with pytest.raises(KenangError, match=rf"needs 8\.0 GB of disk.*only 4\.0 GB.*{HOSTED}"):
        check_room(SMOLLM3)


def test_what_is_already_on_disk_is_not_needed_again(machine, tmp_path):
    machine.free = GB
    repository = tmp_path / "hub" / f"models--{SMOLLM3.source.replace('/', '--')}"
    write(repository, {"refs/main": "abc", "snapshots/abc/model-00001-of-00002.safetensors": ""})
    with pytest.raises(KenangError, match=r"needs 3\.1 GB of disk"):
        check_room(SMOLLM3)

    SMOLLM3.cached.folder.mkdir(parents=True)
    check_room(SMOLLM3)


@pytest.mark.parametrize(
    ("has_older", "values", "name", "is_kept"),
    [
        (False, {}, SMOLLM3.source, False),
        (False, {"builtin_model": "smollm2"}, SMOLLM2.source, False),
        (True, {}, SMOLLM2.source, True),
        (True, {"builtin_model": "smollm2"}, SMOLLM2.source, False),
        (True, {"builtin_model": "smollm3"}, SMOLLM3.source, False),
        (True, {"llm_model": "mine.gguf"}, "mine.gguf", False),
    ],
)
def test_an_installation_keeps_its_model_until_the_owner_chooses(tmp_path, has_older, values, name, is_kept):
    if has_older:  # in the folder that earlier releases made
        (tmp_path / "kenang/models/SmolLM2-1.7B-Instruct-7c98dea5a297").mkdir(parents=True)
    settings = sources.parse(values)
    assert (models.name(settings), models.keeps_older_builtin(settings)) == (name, is_kept)


def test_a_limit_on_a_parent_cgroup_counts_but_its_file_cache_does_not(tmp_path):
    write(tmp_path, {"own": "0::/slice/kenang\n", "cgroup/slice/kenang/memory.max": "max"})
    write(
        tmp_path / "cgroup/slice",
        {"memory.max": 4 * GB, "memory.current": 3 * GB, "memory.stat": f"anon 5\ninactive_file {GB}\n"},
    )
    assert available_memory() == 2 * GB


def test_a_version_1_cgroup_limit_counts(tmp_path):
    write(tmp_path, {"own": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n"})
    write(
        tmp_path / "cgroup/memory",
        {"memory.limit_in_bytes": 2 * GB, "memory.usage_in_bytes": GB, "memory.stat": "total_active_file 7"},
    )
    assert available_memory() == GB + 7


@pytest.mark.parametrize("name", ["missing.gguf", "notes.txt", "."])
def test_a_path_that_is_no_gguf_file_names_the_setting(tmp_path, name):
    write(tmp_path, {"notes.txt": "hello"})
    with pytest.raises(KenangError, match="set KENANG_LLM_MODEL to the path"):
        check_room(tmp_path / name)


def test_a_small_model_of_ones_own_needs_less_room(machine, tmp_path):
    machine.available, machine.free = GB, 0
    write(tmp_path, {"small.gguf": "GGUF"})
    check_room(tmp_path / "small.gguf")

    machine.available = GB // 10
    with pytest.raises(KenangError, match="of memory"):
        check_room(tmp_path / "small.gguf")
