"""Whisper's weights, at a pinned revision, through the Hugging Face cache."""

from typing import Any

from affectmap.errors import AffectmapError

FILES = ("config.json", "model.safetensors")


def _cached(settings: dict[str, Any], name: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(settings["model"], name, revision=settings["revision"])
    return found if isinstance(found, str) else None


def has_weights(settings: dict[str, Any]) -> bool:
    return all(_cached(settings, name) for name in FILES)


def _download(settings: dict[str, Any], name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(settings["model"], name, revision=settings["revision"])
    except Exception as error:  # the hub's client has no common base for its errors
        raise AffectmapError(
            f"cannot download {name} of {settings['model']} from huggingface.co ({type(error).__name__}). "
            "Run 'affectmap fetch --recipe demo --extractor whisper' where there is a network; HF_HOME names the cache."
        ) from None


def fetch_weights(settings: dict[str, Any]) -> list[str]:
    """The paths of the configuration and the weights. The network is asked only for what is missing."""
    return [_cached(settings, name) or _download(settings, name) for name in FILES]
