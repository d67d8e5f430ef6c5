"""Tiny language models with seeded random weights, through onnxruntime-genai's model builder."""
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from .builder import Decoder, build
from .cases import record

WORDS = 96
PROMPT_TOKENS = 7
CACHED_STEPS = 4

Settings = dict[str, Any]

TEXT: Settings = {
    "vocab_size": WORDS, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 3, "head_dim": 32,
    "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 64, "initializer_range": 0.1,
    "tie_word_embeddings": False, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2,
}
LFM2: Settings = {**TEXT, "head_dim": 16, "layer_types": ["conv", "full_attention", "conv"],
                  "block_auto_adjust_ff_dim": False}
EXPERTS: Settings = {"num_experts": 6, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
WINDOWED: Settings = {**TEXT, "sliding_window": 4,
                      "layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
VISION: Settings = {"depth": 1, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}


def three_axes(sections: list[int], **more: float) -> Settings:
    return {"rope_type": "default", "rope_theta": 100.0, "mrope_section": sections, "mrope_interleaved": True, **more}


def with_vision(text: Settings) -> Settings:
    return {"text_config": text, "vision_config": VISION, "tie_word_embeddings": False}


QWEN3_5: Settings = {
    **TEXT, "layer_types": ["linear_attention", "full_attention", "linear_attention"], "linear_num_key_heads": 2,
    "linear_num_value_heads": 4, "linear_key_head_dim": 16, "linear_value_head_dim": 32,
    "rope_parameters": three_axes([3, 3, 2], partial_rotary_factor=0.5),
}

# By the name of the class in transformers.
ARCHITECTURES: dict[str, Settings] = {
    "Lfm2ForCausalLM": LFM2,
    "Lfm2MoeForCausalLM": {**LFM2, **EXPERTS, "num_dense_layers": 1},
    "GptOssForCausalLM": {**WINDOWED, "num_local_experts": 6, "num_experts_per_tok": 2},
    "Qwen3VLForConditionalGeneration": with_vision({**TEXT, "rope_parameters": three_axes([6, 5, 5])}),
    "Qwen3_5ForConditionalGeneration": with_vision(QWEN3_5),
    "Qwen3_5MoeForConditionalGeneration": with_vision({**QWEN3_5, **EXPERTS, "shared_expert_intermediate_size": 64}),
}


def save_random_model(folder: str, architecture: str) -> None:
    torch.manual_seed(0)
    model_class = getattr(transformers, architecture)
    model = model_class(model_class.config_class(**ARCHITECTURES[architecture]))
    # Norms and biases start as constants, which would hide a mistake in applying them.
    for parameter in model.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    words = Tokenizer(WordLevel({f"word{index}": index for index in range(WORDS)}, "word0"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="word2").save_pretrained(folder)


def decoder(folder: Path, architecture: str, precision: str) -> None:
    """Data sets: a prompt and the steps that follow it, for one sequence and then for two."""
    with TemporaryDirectory() as source:
        save_random_model(source, architecture)
        build(folder, ["-i", source], precision, ["exclude_embeds=false"])
    prompts = np.random.default_rng(0).integers(3, WORDS, (2, PROMPT_TOKENS))
    record(folder, [feeds for batch in (1, 2)
                    for feeds in Decoder(folder, batch).generate(prompts[:batch], CACHED_STEPS)])
