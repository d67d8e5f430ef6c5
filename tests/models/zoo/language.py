"""Text and speech transformers, exported by Optimum into the layout that transformers.js loads."""
from pathlib import Path

import numpy as np
import onnxruntime as ort
import transformers
from optimum.exporters.onnx import main_export
from torch import Tensor, nn

from .cases import Array, Feeds, native_session, record, recorded_feeds, run_by_name
from .export import export
from .samples import PARAGRAPH, SENTENCES, encode, speech

CACHED_TOKENS = 64


def export_with_cache(folder: Path, name: str, task: str, main_file: str) -> None:
    main_export(name, folder / "onnx", task=f"{task}-with-past", do_validation=False)
    for path in (folder / "onnx").iterdir():
        if path.suffix != ".onnx":
            path.rename(folder / path.name)
        elif path.name not in (main_file, "decoder_model_merged.onnx"):
            path.unlink()
    (folder / "model.onnx").hardlink_to(folder / "onnx" / main_file)


def empty_cache(session: ort.InferenceSession, batch: int, heads: int, head_size: int) -> Feeds:
    names = [info.name for info in session.get_inputs() if info.name.startswith("past_key_values")]
    return {name: np.zeros((batch, heads, 0, head_size), np.float32) for name in names}


def next_step(outputs: Feeds) -> Feeds:
    """The likeliest token and the cache that one run hands to the next."""
    cache = {name.replace("present", "past_key_values"): value for name, value in outputs.items() if name != "logits"}
    return {**cache, "input_ids": outputs["logits"][:, -1:].argmax(-1)}


def causal(folder: Path, name: str) -> None:
    """Data sets: one token after a long prompt, a short prompt with an empty cache, and a batch of two."""
    export_with_cache(folder, name, "text-generation", "model.onnx")
    session = native_session(folder / "model.onnx")
    _, heads, _, head_size = next(info.shape for info in session.get_inputs() if info.name.startswith("past"))

    def positions(batch: int, start: int, end: int) -> Feeds:
        return {"attention_mask": np.ones((batch, end), np.int64),
                "position_ids": np.tile(np.arange(start, end, dtype=np.int64), (batch, 1))}

    def prompt(texts: list[str], length: int) -> Feeds:
        return {"input_ids": encode(folder, texts, length)["input_ids"], **positions(len(texts), 0, length),
                **empty_cache(session, len(texts), heads, head_size)}

    step = next_step(run_by_name(session, prompt([PARAGRAPH], CACHED_TOKENS)))
    step.update(positions(1, CACHED_TOKENS, CACHED_TOKENS + 1))
    record(folder, [step, prompt([PARAGRAPH], 8), prompt(SENTENCES[:2], 5)])


def whisper(folder: Path, voice: str) -> None:
    name = "openai/whisper-tiny"
    export_with_cache(folder, name, "automatic-speech-recognition", "encoder_model.onnx")
    audio = speech(voice)
    audio.tofile(folder / "speech.f32")
    features = transformers.AutoFeatureExtractor.from_pretrained(name)(audio, sampling_rate=16000, return_tensors="np")
    record(folder, [{"input_features": features["input_features"]}])


def t5(folder: Path) -> None:
    export_with_cache(folder, "google-t5/t5-small", "text2text-generation", "encoder_model.onnx")
    record(folder, [encode(folder, texts) for texts in ([f"translate English to German: {SENTENCES[0]}"], SENTENCES)])


def merged_decoder(folder: Path, encoder: str) -> None:
    """Data sets: both branches of the decoder's If, the one that reads the cache first."""
    (folder / "model.onnx").hardlink_to(Path(encoder) / "onnx/decoder_model_merged.onnx")
    config = transformers.AutoConfig.from_pretrained(encoder)
    source = recorded_feeds(Path(encoder))[0]
    states: Array = run_by_name(native_session(Path(encoder) / "model.onnx"), source)["last_hidden_state"]
    session = native_session(folder / "model.onnx")
    heads = config.num_attention_heads
    first = {
        "input_ids": np.array([[config.decoder_start_token_id]], np.int64),
        "encoder_hidden_states": states,
        "encoder_attention_mask": np.ones(states.shape[:2], np.int64),
        "cache_position": np.array([0], np.int64),
        "use_cache_branch": np.array([False]),
        **empty_cache(session, 1, heads, config.hidden_size // heads),
    }
    second = {**first, **next_step(run_by_name(session, first))}
    second.update(cache_position=np.array([1], np.int64), use_cache_branch=np.array([True]))
    record(folder, [second, first])


class Encoder(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states: Tensor = self.model(input_ids, attention_mask).last_hidden_state
        return states


def minilm_dynamo(folder: Path, original: str) -> None:
    data_sets = [{name: feeds[name] for name in ("input_ids", "attention_mask")}
                 for feeds in recorded_feeds(Path(original))]
    module = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    export(folder, module, "dynamo", data_sets, ["last_hidden_state"], ["batch", "length"])
