"""Language models from onnxruntime-genai's model builder, which writes onnxruntime's own operators."""
import json
import runpy
import sys
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

from .cases import Array, Feeds, native_session, record, run_by_name
from .samples import PARAGRAPH, SENTENCES, encode

CACHED_TOKENS = 64


def build(folder: Path, source: list[str], precision: str, options: list[str]) -> None:
    """Runs the builder's command line for the CPU, and leaves one file with the weights inside."""
    scripts = Path(str(distribution("onnxruntime-genai").locate_file("onnxruntime_genai/models")))
    sys.path.insert(0, str(scripts))
    with TemporaryDirectory() as cache:
        sys.argv[1:] = [*source, "-o", str(folder), "-p", precision, "-e", "cpu", "-c", cache,
                        "--extra_options", "hf_token=false", *options]
        runpy.run_path(str(scripts / "builder.py"), run_name="__main__")
    onnx.save(onnx.load(folder / "model.onnx"), folder / "model.onnx")
    (folder / "model.onnx.data").unlink()


class Decoder:
    """Makes the feeds of one run after another, each with the state that onnxruntime left."""

    def __init__(self, folder: Path, batch: int = 1) -> None:
        self.session = native_session(folder / "model.onnx")
        self.length = 0
        config = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
        sizes = {"batch_size": batch, "past_sequence_length": 0, "kv_cache_dim": config["head_size"]}
        # The cache of a sliding window has a fixed size. With none to spare, a long prompt defines all its rows.
        window = config.get("sliding_window", {}).get("window_size")
        self.state = {
            info.name: np.zeros([size if isinstance(size, int) else sizes.get(size, window) for size in info.shape],
                                info.type[len("tensor("):-1].replace("float", "float32"))
            for info in self.session.get_inputs() if info.name.startswith("past")}

    def feeds_for(self, tokens: Array) -> Feeds:
        batch, count = tokens.shape
        positions = np.tile(np.arange(self.length, self.length + count), (batch, 1))
        self.length += count
        if any(info.name == "position_ids" and len(info.shape) == 3 for info in self.session.get_inputs()):
            # Time, height and width differ, as they do for the patches of a picture.
            positions = np.stack([positions, positions // 2, positions % 3])
        feeds = {"input_ids": tokens, "attention_mask": np.ones((batch, self.length), np.int64),
                 "position_ids": positions, **self.state}
        outputs = run_by_name(self.session, feeds)
        self.likeliest: Array = outputs.pop("logits")[:, -1:].argmax(-1)
        self.state = {name: outputs["present" + name[name.index("."):]] for name in self.state}
        return feeds

    def generate(self, prompt: Array, steps: int) -> list[Feeds]:
        return [self.feeds_for(prompt), *(self.feeds_for(self.likeliest) for _ in range(steps))]


def published(folder: Path, name: str, precision: str) -> None:
    """Data sets: one token after a long prompt, a short prompt with an empty cache, and a batch of two."""
    build(folder, ["-m", name], precision, [])

    def after(texts: list[str], length: int, steps: int) -> Feeds:
        return Decoder(folder, len(texts)).generate(encode(folder, texts, length)["input_ids"], steps)[-1]

    record(folder, [after([PARAGRAPH], CACHED_TOKENS, 1), after([PARAGRAPH], 8, 0), after(SENTENCES[:2], 5, 0)])
