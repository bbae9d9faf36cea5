"""Each model's profile: the defaults for its server, with what the settings declare on top."""

from dataclasses import replace

from bot.settings.schema import Settings
from bot.settings.values import ProfileFlags
from memory.context import SMALLEST_ABLE_BUDGET
from memory.models.endpoint import is_ollama_cloud, is_own_server
from memory.models.profile import ModelProfile

_BUILT_IN_BUDGET = 900  # it reads slowly, and loses its way in more
_OWN_SERVER_BUDGET = 3000  # a processor at home reads slowly
_HOSTED_BUDGET = 8000


def chat(settings: Settings) -> ModelProfile:
    profile = _declared(_default(settings, settings.llm_model, settings.context_tokens), settings.llm_profile)
    if not profile.is_small and profile.context_tokens < SMALLEST_ABLE_BUDGET:
        return replace(profile, context_tokens=SMALLEST_ABLE_BUDGET)  # the built-in default is too tight
    return profile


def writeback(settings: Settings) -> ModelProfile:
    """The write-back model's profile. A separate model takes nothing from the chat model's."""
    tokens = settings.writeback_context_tokens
    if settings.writeback_model in (None, settings.llm_model):
        profile = chat(settings)
        profile = replace(profile, context_tokens=tokens or profile.context_tokens)
    else:
        profile = _default(settings, settings.writeback_model, tokens)
    return _declared(profile, settings.writeback_profile)


def _default(settings: Settings, model: str | None, tokens: int | None) -> ModelProfile:
    if settings.llm_base_url:
        is_own = is_own_server(settings.llm_base_url) and not is_ollama_cloud(model)
        usual = _OWN_SERVER_BUDGET if is_own else _HOSTED_BUDGET
        return ModelProfile.for_budget(tokens or usual)
    # The built-in server loads no image encoder.
    profile = replace(ModelProfile.for_budget(tokens or _BUILT_IN_BUDGET), has_vision=False)
    if settings.llm_model:  # the owner's own file, which may be of any size
        return profile
    return replace(profile, is_small=True, has_tools=False)


def _declared(profile: ModelProfile, flags: ProfileFlags) -> ModelProfile:
    if "is_small" in flags:  # tools follow the size, unless they are declared too
        profile = replace(profile, has_tools=not flags["is_small"])
    return replace(profile, **flags)
