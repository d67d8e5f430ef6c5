"""Realistic inputs. The photographs ship with scikit-image; docs/testing.md credits them."""
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ImageOps import fit
from tokenizers import Tokenizer

from .cases import Array, Feeds

PHOTOGRAPHS = ["chelsea.png", "coffee.png", "astronaut.png", "rocket.jpg", "motorcycle_left.png"]
SENTENCES = ["A cat sleeps on the windowsill.", "The kitten is napping by the window.", "Interest rates rose in March."]
PARAGRAPH = (
    "The river rises in the northern hills and runs for three hundred miles before it reaches the sea. For centuries "
    "its valley was the only practical route between the coast and the plateau, so market towns grew up at every "
    "ford. When the railway arrived in 1868 the barges disappeared within a decade, and the locks fell into ruin. "
    "Volunteers began to restore them after the flood of 1974, and today the lower reaches carry more pleasure boats "
    "than they ever carried cargo. Otters have returned, and so have salmon, although the weir at the old paper mill "
    "still stops most of them. Engineers have proposed a fish ladder, but the council has yet to find the money for it."
)


def package_file(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def photograph_path(name: str) -> Path:
    return package_file("scikit-image", f"skimage/data/{name}")


def channels_first(image: Image.Image) -> Array:
    return (np.asarray(image.convert("RGB"), np.float32) / 255).transpose(2, 0, 1)


def photographs(count: int = 1, width: int = 224, height: int = 224) -> Array:
    """A batch, cropped to the centre and normalised as for ImageNet."""
    batch = np.stack([channels_first(fit(Image.open(photograph_path(name)), (width, height))) for name in PHOTOGRAPHS])
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[:, :, None, None]
    return np.ascontiguousarray((batch[:count] - mean) / deviation)


def encode(folder: Path, texts: list[str], length: int = 128) -> Feeds:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(texts)
    return {
        "input_ids": np.array([row.ids for row in rows], np.int64),
        "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        "token_type_ids": np.array([row.type_ids for row in rows], np.int64),
    }


def encoder_data_sets(folder: Path) -> list[Feeds]:
    """One text of 128 tokens, then batches of other sizes and lengths."""
    return [encode(folder, texts) for texts in ([PARAGRAPH], SENTENCES, ["Hello"], [PARAGRAPH[:200], SENTENCES[0]])]


def speech(piper: str) -> Array:
    """A spoken sentence at 16 kHz, from the folder of the Piper voice."""
    return np.fromfile(Path(piper) / "speech.f32", np.float32)
