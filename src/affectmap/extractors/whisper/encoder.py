"""The Whisper extractor: early encoder layers, pooled over speech, then a fixed projection."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from affectmap.audio.condition import FULL_SCALE
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.speech import active_blocks
from affectmap.extractors.extras import require_torch
from affectmap.extractors.protocol import Embed, Extractor
from affectmap.extractors.whisper.projection import Projection
from affectmap.extractors.whisper.weights import fetch_weights

require_torch()

import torch  # noqa: E402

HOP, FFT_SIZE = 160, 400
LONGEST_SAMPLES = 30 * SAMPLE_RATE  # the encoder has positions for no more
USUAL_FRAMES = 160
MARGIN_FRAMES = 4  # kept on each side of speech, for weak consonants


class _PackedLinear(torch.nn.Module):
    """With its weights laid out once for oneDNN, a layer runs nearly twice as fast on clips of a few seconds."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.packed, self.bias = (
            torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), USUAL_FRAMES),
            linear.bias,
        )

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


class Encoder:
    """Whisper's encoder, cut after the last layer in use and run without padding to 30 s."""

    def __init__(self, settings: dict[str, Any], precision: str) -> None:
        from safetensors import safe_open
        from transformers.audio_utils import mel_filter_bank
        from transformers.models.whisper.configuration_whisper import WhisperConfig
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        torch.set_num_threads(1)  # callers spread clips over the cores
        self._layers: Sequence[int] = settings["layers"]
        self._dtype = torch.bfloat16 if precision == "fast" else torch.float32
        config_file, weights_file = fetch_weights(settings)
        config = WhisperConfig.from_json_file(config_file)
        config.encoder_layers = max(self._layers)
        config._attn_implementation = "sdpa"
        with torch.device("meta"):
            self._encoder = WhisperEncoder(config).eval()
        with safe_open(weights_file, "pt") as stored:
            names = self._encoder.state_dict()
            weights = {name: stored.get_tensor(f"model.encoder.{name}").to(self._dtype) for name in names}
        self._encoder.load_state_dict(weights, assign=True)
        if precision == "fp32" and torch.backends.mkldnn.is_available():
            for name, module in list(self._encoder.named_modules()):
                if isinstance(module, torch.nn.Linear):
                    self._encoder.set_submodule(name, _PackedLinear(module))
        filters = mel_filter_bank(FFT_SIZE // 2 + 1, config.num_mel_bins, 0, 8000, SAMPLE_RATE, "slaney", "slaney")
        self._mel = torch.from_numpy(filters.T).float()

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        audio = torch.from_numpy(samples)
        spectrum = torch.stft(audio, FFT_SIZE, HOP, window=torch.hann_window(FFT_SIZE), return_complex=True)
        log_mel = (self._mel @ spectrum[:, :-1].abs().square()).clamp(min=1e-10).log10()
        log_mel = (torch.maximum(log_mel, log_mel.max() - 8) + 4) / 4
        encoder, gelu = self._encoder, torch.nn.functional.gelu
        states = gelu(encoder.conv2(gelu(encoder.conv1(log_mel[None].to(self._dtype))))).transpose(1, 2)
        states = (states + encoder.embed_positions.weight[: states.shape[1]]).contiguous()
        kept = []
        for number, layer in enumerate(encoder.layers, 1):
            states = layer(states, None)
            if number in self._layers:
                kept.append(states[0])
        return torch.cat(kept, dim=1).float().numpy()

    def frames(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen layers side by side, 50 frames a second, and which frames are speech."""
        audio = samples.astype(np.float32) / FULL_SCALE
        active = np.convolve(active_blocks(audio), np.ones(2 * MARGIN_FRAMES + 1), "same") > 0
        audio = audio[: len(active) * 2 * HOP]
        parts = np.array_split(audio.reshape(len(active), -1), -(-len(audio) // LONGEST_SAMPLES))
        with torch.inference_mode():
            return np.concatenate([self._encode(part.ravel()) for part in parts]), active


def pooled(frames: np.ndarray, active: np.ndarray) -> np.ndarray:
    speech = frames[active]
    return np.concatenate([speech.mean(axis=0), speech.std(axis=0)])


def load(extractor: Extractor, precision: str) -> Embed:
    encoder = Encoder(extractor.settings, precision)
    projection = Projection.load(extractor.folder / "projection.npz")
    return lambda samples: projection(pooled(*encoder.frames(samples)))
