"""Raw inputs, with what transformers' processors and native onnxruntime make of them."""
import csv
import json
import shutil
import wave
from pathlib import Path

import numpy as np
import onnx
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from torch import Tensor, nn

from .cases import Array, native_session, run_by_name
from .export import export
from .samples import PARAGRAPH, photograph_path, speech

PROCESSORS = ["microsoft/resnet-50", "google/vit-base-patch16-224", "facebook/dinov2-small", "facebook/detr-resnet-50"]
TOKENIZERS = ["distilbert/distilgpt2", "google-t5/t5-small", "FacebookAI/roberta-base", "dslim/bert-base-NER",
              "HuggingFaceTB/SmolLM2-135M-Instruct", "FacebookAI/xlm-roberta-base"]
TEXTS = [["Ünïcödé café, 東京 and 🙂!  Don't split 3.14\tor e-mail."], ["Who built it?", "It was built by Ada."],
         [PARAGRAPH * 9], [PARAGRAPH * 4, PARAGRAPH * 3]]


def copy_files(repository: str, folder: Path, *names: str) -> None:
    folder.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(hf_hub_download(repository, name), folder / name)


def write_wave(path: Path, samples: Array, rate: int) -> Array:
    """Gives the samples as the file holds them."""
    levels = np.clip(np.round(samples * 32768), -32768, 32767).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(levels.tobytes())
    return levels.astype(np.float32) / 32768


def processors(folder: Path) -> None:
    for photograph in ("chelsea.png", "rocket.jpg"):
        shutil.copy(photograph_path(photograph), folder)
    for repository in PROCESSORS:
        own = folder / repository.split("/")[1]
        copy_files(repository, own, "preprocessor_config.json")
        processor = transformers.AutoImageProcessor.from_pretrained(repository, use_fast=False)
        for photograph in ("chelsea.png", "rocket.jpg"):
            pixels = processor(Image.open(folder / photograph), return_tensors="np")["pixel_values"]
            np.save(own / f"{photograph}.npy", pixels)


def tokenizers(folder: Path) -> None:
    for repository in TOKENIZERS:
        own = folder / repository.split("/")[1]
        tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
        copy_files(repository, own, "config.json", "tokenizer_config.json",
                   "vocab.txt" if "NER" in repository else "tokenizer.json")
        expected = [{"text": texts[0], "pair": texts[1:], "ids": tokenizer(*texts, truncation=True)["input_ids"]}
                    for texts in TEXTS]
        (own / "expected.json").write_text(json.dumps(expected))


def sounds(folder: Path, detector: str, voice: str) -> None:
    """A second of silence, a sentence, and another second."""
    silence = np.zeros(16000, np.float32)
    audio = write_wave(folder / "speech.wav", np.concatenate([silence, speech(voice), silence]), 16000)
    extractor = transformers.AutoFeatureExtractor.from_pretrained("openai/whisper-tiny")
    features = extractor(audio, sampling_rate=16000, return_tensors="np")["input_features"]
    np.save(folder / "features.npy", features)
    encoder = native_session(Path(hf_hub_download("Xenova/whisper-tiny", "onnx/encoder_model.onnx")))
    np.save(folder / "encoded.npy", encoder.run(None, {"input_features": features})[0])

    session, state, probabilities = native_session(Path(detector) / "model.onnx"), np.zeros((2, 1, 128), np.float32), []
    padded = np.pad(audio, (64, 512))
    for start in range(0, audio.size, 512):
        window = {"input": padded[None, start:start + 576], "state": state, "sr": np.array(16000, np.int64)}
        probability, state = session.run(None, window)
        probabilities.append(probability[0])
    np.save(folder / "activity.npy", np.array(probabilities))

    (folder / "piper").mkdir()
    (folder / "piper/model.onnx").hardlink_to(Path(voice) / "model.onnx")
    settings = hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json")
    shutil.copy(settings, folder / "piper/model.onnx.json")


def detr(folder: Path, exported: str) -> None:
    """The catalogue's export takes 480 by 320 pixels."""
    copy_files("facebook/detr-resnet-50", folder, "config.json", "preprocessor_config.json")
    (folder / "model.onnx").hardlink_to(Path(exported) / "model.onnx")
    shutil.copy(photograph_path("coffee.png"), folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, use_fast=False)
    pixels = processor(Image.open(folder / "coffee.png"), size={"height": 320, "width": 480}, return_tensors="np")
    outputs = run_by_name(native_session(folder / "model.onnx"), {"image": pixels["pixel_values"]})
    result = transformers.utils.ModelOutput({name: Tensor(value) for name, value in outputs.items()})
    [found] = processor.post_process_object_detection(result, target_sizes=[(400, 600)])
    (folder / "expected.json").write_text(json.dumps({name: value.tolist() for name, value in found.items()}))


class Classifier(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager")

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids, attention_mask).logits
        return logits


def sentiment(folder: Path) -> None:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    copy_files(name, folder, "config.json", "tokenizer_config.json", "vocab.txt")
    texts = ["I loved every minute of it.", "A dull, overlong mess of a film."]
    feeds = dict(transformers.AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="np"))
    export(folder, Classifier(name), "torchscript", [feeds], ["logits"], ["batch", "length"])


def pipeline(folder: Path) -> None:
    """Irises, with a column of text and an empty cell. The table has an index, and its columns in reverse."""
    iris = load_iris()
    soils = np.array(["clay", "sand, wet", "loam"])[(iris.target + (np.arange(150) % 7 == 0)) % 3]
    rows = np.column_stack([iris.data.astype(object), soils.astype(object)])
    rows[25, 1] = np.nan
    columns = ColumnTransformer([("number", SimpleImputer(), [0, 1, 2, 3]), ("text", OneHotEncoder(), [4])])
    fitted = make_pipeline(columns, LogisticRegression(max_iter=500)).fit(rows, iris.target_names[iris.target])
    inputs = [(name, FloatTensorType([None, 1])) for name in iris.feature_names]
    inputs.append(("Soil Type", StringTensorType([None, 1])))
    onnx.save(to_onnx(fitted, initial_types=inputs), folder / "model.onnx")
    with open(folder / "rows.csv", "w", newline="") as file:
        cells = [[index, *("" if cell != cell else cell for cell in row[::-1])] for index, row in enumerate(rows[::25])]
        csv.writer(file).writerows([["", "soil type", *iris.feature_names[::-1]], *cells])
    np.save(folder / "expected.npy", fitted.predict_proba(rows[::25]))
