"""A model's settings and weights. No other file of its repository is fetched, so none of its code can run."""

from contextlib import suppress
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.files import digest_of_files

LONGEST_WAIT_SECONDS = 3600
SETTINGS = ["config.json", "preprocessor_config.json"]
# In order of preference. The second form is read with torch's weights_only.
WEIGHTS = (["model.safetensors*", "model-0*.safetensors"], ["pytorch_model.bin*", "pytorch_model-0*.bin"])


def _weights_in(folder: Path) -> list[Path]:
    found = ([path for pattern in form for path in folder.glob(pattern)] for form in WEIGHTS)
    return next(filter(None, found), []) if (folder / SETTINGS[0]).is_file() else []


def checksum_of(folder: Path) -> str:
    if not (weights := _weights_in(folder)):
        raise AffectmapError(f"{folder} needs a config.json and weights. Give a folder that save_pretrained wrote.")
    return digest_of_files([*weights, *(folder / name for name in SETTINGS if (folder / name).is_file())])


def fetch_model(model: str, revision: str | None = None) -> Path:
    """The model's folder in the hub's cache, which is named after its commit. What is there needs no network."""
    from huggingface_hub import constants, snapshot_download

    # Some mirrors have users set this to years, which overflows the hub's own client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)

    def snapshot(weights: list[str], *, offline: bool) -> Path:
        patterns = [*SETTINGS, *weights]
        return Path(snapshot_download(model, revision=revision, allow_patterns=patterns, local_files_only=offline))

    for weights in WEIGHTS:
        with suppress(OSError, ValueError):
            if _weights_in(folder := snapshot(weights, offline=True)):
                return folder
    say(f"Fetching {model} from Hugging Face, once")
    try:
        for weights in WEIGHTS:
            if _weights_in(folder := snapshot(weights, offline=False)):
                return folder
        cause = "it has no config.json, or no weights"
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
    raise AffectmapError(f"could not fetch '{model}' ({cause}). Check its name and the network, or give hf:FOLDER.")
