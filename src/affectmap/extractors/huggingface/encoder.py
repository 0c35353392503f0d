"""Running an encoder with transformers' own classes, as far as the last layer that is wanted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.utils import parametrize

from affectmap.audio.condition import FULL_SCALE
from affectmap.audio.source import SAMPLE_RATE
from affectmap.errors import AffectmapError

LONGEST_SAMPLES = 30 * SAMPLE_RATE  # Whisper takes no more, and the others' attention grows with the square
WHISPER_SAMPLES_A_FRAME = 320


def _load_encoder(folder: Path) -> Any:
    transformers.logging.set_verbosity_error()  # a task's head is left out on purpose
    transformers.logging.disable_progress_bar()
    try:
        model, loading = transformers.AutoModel.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    except Exception as error:  # each reader of weights has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise AffectmapError(f"cannot load the model in {folder} ({cause}). Fetch or save it again.") from None
    if lacking := [key for key in loading["missing_keys"] if not key.startswith(("decoder.", "masked_spec_embed"))]:
        raise AffectmapError(f"{folder} has no weights for {min(lacking)}, which would be random. Save it again.")
    return (model.encoder if model.config.model_type == "whisper" else model).eval()


def _load_preprocessor(folder: Path, config: Any) -> Any:
    """A folder without one gets its samples as they are."""
    is_whisper = config.model_type == "whisper"
    kind: Any = transformers.WhisperFeatureExtractor if is_whisper else transformers.Wav2Vec2FeatureExtractor
    if (folder / "preprocessor_config.json").is_file():
        return kind.from_pretrained(folder)
    return kind(feature_size=config.num_mel_bins) if is_whisper else kind(do_normalize=False)


class Encoder:
    def __init__(self, folder: Path, layers: Sequence[int], precision: str) -> None:
        torch.set_num_threads(1)  # callers spread clips over the cores
        torch.backends.cudnn.allow_tf32 = False
        model, self._layers = _load_encoder(folder), layers
        self._is_whisper = model.config.model_type == "whisper"
        stack = model if self._is_whisper else model.encoder
        if (depth := max(*layers, 1)) < len(stack.layers):
            stack.layers = stack.layers[:depth]
            if self._is_whisper or model.config.do_stable_layer_norm:  # it belongs to the true last layer
                stack.layer_norm = torch.nn.Identity()
        for module in model.modules():
            if parametrize.is_parametrized(module, "weight"):  # or the weight norm is computed again for every clip
                parametrize.remove_parametrizations(module, "weight")
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._dtype = torch.bfloat16 if precision == "fast" else torch.float32
        self._model = model.to(self._device, self._dtype)
        self._preprocess = _load_preprocessor(folder, model.config)
        if self._preprocess.sampling_rate != SAMPLE_RATE:
            raise AffectmapError(f"{folder} takes {self._preprocess.sampling_rate} Hz audio. Use a 16 kHz model.")

    def _states(self, audio: np.ndarray) -> torch.Tensor:
        """The chosen layers side by side, without the frames of Whisper's padding."""
        inputs = self._preprocess(audio, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        values = inputs["input_features" if self._is_whisper else "input_values"].to(self._device, self._dtype)
        states = self._model(values, output_hidden_states=True).hidden_states
        frames = -(-len(audio) // WHISPER_SAMPLES_A_FRAME) if self._is_whisper else None
        return torch.cat([states[layer][0, :frames] for layer in self._layers], dim=1).float()

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        total, frames = torch.zeros((), device=self._device), 0
        with torch.inference_mode():
            for part in np.array_split(samples, -(-len(samples) // LONGEST_SAMPLES)):
                states = self._states(part / np.float32(FULL_SCALE))
                total, frames = total + states.sum(dim=0), frames + len(states)
            return (total / frames).cpu().numpy()
