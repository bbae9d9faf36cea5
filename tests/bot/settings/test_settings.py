import os

import pytest

from bot.settings import sources
from memory import KenangError


@pytest.fixture(autouse=True)
def clean(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("KENANG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KENANG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_environment_beats_dot_env_which_beats_the_home_file(monkeypatch, tmp_path, encoding):
    (tmp_path / "settings.env").write_text(
        "KENANG_CONTEXT_TOKENS=1000\nKENANG_TIMEZONE=UTC\nKENANG_ALLOW=discord:1"
    )
    (tmp_path / ".env").write_text(
        'KENANG_TIMEZONE="asia/jakarta"\r\nexport KENANG_ALLOW = discord:2\r\n', encoding
    )
    monkeypatch.setenv("KENANG_ALLOW", "Telegram:3 = Sari Dewi, discord:4,")
    loaded = sources.load()
    assert (loaded.context_tokens, loaded.timezone.key) == (1000, "Asia/Jakarta")
    assert loaded.allow == {("telegram", "3"): "Sari Dewi", ("discord", "4"): None}


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("TIMEZONE", "Mars", "is not a time zone"),
        ("CONTEXT_TOKENS", "lots", "must be a whole number"),
        ("CONTEXT_TOKENS", "10", "must be a whole number, 400 or more"),
        ("ALLOW", "telegram:@sari", "cannot be read at “telegram:@sari”"),
        ("LLM_BASE_URL", "localhost:11434", "must be a URL that starts with http://"),
        ("LLM_BASE_URL", "http://localhost:port", "must be a URL"),
        ("LLM_BASE_URL", "http://localhost/v1", "is set without KENANG_LLM_MODEL"),
        ("LLM_MODEL", "gpt-5", "is set without KENANG_LLM_BASE_URL"),
        ("LLM_API_KEY", "sk-1", "is set without KENANG_LLM_BASE_URL"),
        ("TELEGRAM_TOKEN", "“123:abc”", "has a space or a character"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, complaint):
    monkeypatch.setenv(f"KENANG_{name}", value)
    with pytest.raises(KenangError, match=f"^KENANG_{name} {complaint}"):
        sources.load()


def test_a_misspelt_setting_gets_a_suggestion(monkeypatch, caplog):
    monkeypatch.setenv("KENANG_TELEGRAM_TOKN", "x")
    sources.load()
    assert "Did you mean KENANG_TELEGRAM_TOKEN?" in caplog.text


@pytest.mark.parametrize("value", ["it's", 'a "b" # c', "C:\\new\\$HOME\\", "${HOME}", "model\u00e9"])
def test_what_is_saved_is_read_back_as_it_was(value):
    sources.save({"embedding_model": "other", "web_host": "::1"})
    sources.save({"embedding_model": value})
    sources.save({"web_host": "::"})
    assert (sources.load().embedding_model, sources.load().web_host) == (value, "::")
