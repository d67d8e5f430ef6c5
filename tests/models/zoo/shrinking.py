"""Samples for the benchmark of `onnxlens shrink`, and its judge. Nothing in unseen/ is made from what is in given/."""
import json
import re
import wave
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from PIL import Image

from .cases import Array, native_session, recorded_feeds, run_by_name
from .samples import PARAGRAPH, SENTENCES, photograph_path

GIVEN = 64
PHOTOGRAPHS = {
    "given": ["astronaut.png", "chelsea.png", "rocket.jpg", "brick.png", "camera.png", "coins.png", "grass.png",
              "ihc.png"],
    "unseen": ["coffee.png", "motorcycle_left.png", "gravel.png", "clock_motion.png", "retina.jpg", "page.png"],
}
PHRASES = {
    "given": ["ðə ɹˈɪvɚ ɹˈaɪzᵻz ɪnðə nˈɔːɹðɚn hˈɪlz.", "ɐ kˈæt slˈiːps ɔnðə wˈɪndoʊsˌɪl.", "ˈɪntɹɛst ɹˈeɪts ɹˈoʊz.",
              "plˈiːz kˈɔːl mˌiː təmˈɑːɹoʊ mˈɔːɹnɪŋ.", "wˌɛɹ ɪz ðə nˈɪɹɪst stˈeɪʃən?",
              "ʃiː bˈɔːt θɹˈiː jˈɛloʊ tʃˈɛɹz."],
    "unseen": ["ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps.", "hˌaʊ mˈʌtʃ dˈʌz ɪt kˈɔst?", "wiː wɪl lˈiːv ˈæftɚ dˈɪnɚ."],
}


def sentences(folder: Path) -> None:
    """From Python's reference manual. The unseen ones come from other chapters, with some of everyday English."""
    found = re.findall(r"(?<=\. )[A-Z][A-Za-z ,-]{50,200}\.", " ".join(" ".join(topics.values()).split()))
    unique = list(dict.fromkeys(found))
    half = len(unique) // 2
    everyday = SENTENCES + re.split(r"(?<=\.) ", PARAGRAPH)
    parts = {"given": unique[:half:half // GIVEN][:GIVEN], "unseen": unique[half::half // 23][:23] + everyday}
    for part, lines in parts.items():
        (folder / part).mkdir()
        (folder / part / "sentences.txt").write_text("\n".join(lines))


def pictures(folder: Path) -> None:
    """Random square crops."""
    random = np.random.default_rng(0)
    for part, count in (("given", GIVEN), ("unseen", 24)):
        (folder / part).mkdir()
        images = [Image.open(photograph_path(name)).convert("RGB") for name in PHOTOGRAPHS[part]]
        for index in range(count):
            image = images[index % len(images)]
            side = int(min(image.size) * random.uniform(0.5, 1))
            left, top = (int(random.integers(size - side + 1)) for size in image.size)
            image.crop((left, top, left + side, top + side)).resize((224, 224)).save(folder / part / f"{index}.png")


def sounds(folder: Path, piper: str) -> None:
    """Phrases that Piper speaks, in random orders with pauses between."""
    settings = hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json")
    config = json.loads(Path(settings).read_text())
    session = native_session(Path(piper) / "model.onnx")
    random = np.random.default_rng(0)

    def say(phonemes: str) -> Array:
        ids = np.array([[config["phoneme_id_map"][symbol][0] for symbol in "_".join(f"^{phonemes}$")]], np.int64)
        feeds = {"input": ids, "input_lengths": np.array([ids.size]), "scales": np.array([0, 1, 0], np.float32)}
        audio: Array = session.run(None, feeds)[0].ravel()
        return audio

    for part, count in (("given", GIVEN), ("unseen", 6)):
        (folder / part).mkdir()
        phrases = [say(phrase) for phrase in PHRASES[part]]
        for index in range(count):
            chosen = random.integers(len(phrases), size=random.integers(2, 9))
            audio = np.concatenate([np.pad(phrases[each], (0, int(random.integers(12000)))) for each in chosen])
            audio = audio * random.uniform(0.3, 0.9) + random.normal(0, 0.002, audio.size)
            with wave.open(str(folder / part / f"{index}.wav"), "wb") as file:
                file.setparams((1, 2, config["audio"]["sample_rate"], 0, "NONE", ""))
                file.writeframes((np.clip(audio, -1, 1) * 32767).astype("<i2").tobytes())


def dynamic_int8(folder: Path, original: str) -> None:
    """quantize_dynamic at its most accurate: a scale for each channel, and all eight bits."""
    from onnxruntime import quantization
    quantization.quantize_dynamic(Path(original) / "model.onnx", folder / "model.onnx", per_channel=True,
                                  extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def judge(folder: Path, original: str, *models: str) -> None:
    """Prints each model's error in native onnxruntime on the folder's data sets: the worst output's mean."""
    samples = recorded_feeds(folder)
    session = native_session(Path(original))
    references = [run_by_name(session, feeds) for feeds in samples]
    errors = []
    for model in models:
        if Path(model).parent == folder:
            onnx.checker.check_model(model, full_check=True)
        session = native_session(Path(model))
        ratios = []
        for feeds, expected in zip(samples, references):
            actual = run_by_name(session, feeds)
            ratios.append([np.linalg.norm(actual[name] - value) / np.linalg.norm(value)
                           for name, value in expected.items()])
        errors.append(float(np.mean(ratios, axis=0).max()))
    print(json.dumps(errors))
