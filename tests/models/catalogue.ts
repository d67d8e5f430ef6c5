export interface Entry {
  /** The function in zoo/ that fills the folder, then its arguments. */
  recipe: [string, ...string[]];
  /** Another model, whose folder is the recipe's last argument. */
  from?: string;
  /** Needs no training framework. */
  light?: true;
  /** Written by onnxruntime-genai's model builder, which has an environment of its own. */
  builder?: true;
  /** Has 8-bit or 4-bit arithmetic, in which one flipped rounding spreads. */
  quantised?: true;
  /** Gives sound whose phases turn on rounding, so that only its length and loudness can agree between runtimes. */
  chaoticSound?: true;
}

function tinyDecoder(architecture: string, precision: 'fp32' | 'int4'): Entry {
  const entry: Entry = { recipe: ['tiny.decoder', architecture, precision], builder: true };
  return precision === 'int4' ? { ...entry, quantised: true } : entry;
}

export const catalogue: Record<string, Entry> = {
  resnet18: { recipe: ['resnet18.build'], light: true },
  minilm: { recipe: ['published.minilm'], light: true },
  'minilm-int8': { recipe: ['published.minilm_int8'], from: 'minilm', light: true, quantised: true },
  resnet50: { recipe: ['vision.from_timm', 'resnet50.a1_in1k', 'torchscript'] },
  mobilenetv2: { recipe: ['vision.untrained_timm', 'mobilenetv2_100', 'torchscript'] },

  'resnet18-dynamo': { recipe: ['vision.from_timm', 'resnet18.a1_in1k', 'dynamo'] },
  mobilenetv3: { recipe: ['vision.untrained_timm', 'mobilenetv3_small_100', 'torchscript'] },
  'efficientnet-b0': { recipe: ['vision.untrained_timm', 'efficientnet_b0', 'dynamo'] },
  'convnext-atto': { recipe: ['vision.untrained_timm', 'convnext_atto', 'torchscript'] },
  shufflenetv2: { recipe: ['vision.shufflenet'] },
  detector: { recipe: ['vision.detector'] },
  'dinov2-small': { recipe: ['vision.from_transformers', 'facebook/dinov2-small', 'torchscript'] },
  'vit-base': { recipe: ['vision.from_transformers', 'google/vit-base-patch16-224', 'dynamo'] },
  detr: { recipe: ['vision.from_transformers', 'facebook/detr-resnet-50', 'torchscript'] },
  'ocr-detect': { recipe: ['published.paddle_ocr', 'det'], light: true },
  'ocr-read': { recipe: ['published.paddle_ocr', 'rec'], light: true },
  'resnet18-qdq': { recipe: ['derived.static_qdq'], from: 'resnet18', quantised: true },

  piper: { recipe: ['published.piper'], light: true },
  kokoro: { recipe: ['published.kokoro', 'model.onnx'], light: true, chaoticSound: true },
  'kokoro-int8': {
    recipe: ['published.kokoro', 'model_quantized.onnx'],
    light: true,
    quantised: true,
    chaoticSound: true,
  },
  'silero-vad': { recipe: ['published.silero_vad'], from: 'piper', light: true },
  'whisper-tiny': { recipe: ['language.whisper'], from: 'piper' },
  'whisper-tiny-decoder': { recipe: ['language.merged_decoder'], from: 'whisper-tiny' },

  'minilm-dynamo': { recipe: ['language.minilm_dynamo'], from: 'minilm' },
  'minilm-contrib': { recipe: ['derived.contrib_encoder'], from: 'minilm' },
  'minilm-contrib-int8': { recipe: ['derived.dynamic_int8'], from: 'minilm-contrib', quantised: true },
  // Only its weights are rounded, so it is held to a float model's tolerance.
  'minilm-bnb4': { recipe: ['derived.normal_floats_of_4_bits'], from: 'minilm' },
  't5-small': { recipe: ['language.t5'] },
  't5-small-decoder': { recipe: ['language.merged_decoder'], from: 't5-small' },
  distilgpt2: { recipe: ['language.causal', 'distilbert/distilgpt2'] },
  'distilgpt2-int8': { recipe: ['derived.dynamic_int8'], from: 'distilgpt2', quantised: true },
  'distilgpt2-int4': { recipe: ['derived.blocks_of_4_bits'], from: 'distilgpt2', quantised: true },
  smollm2: { recipe: ['language.causal', 'HuggingFaceTB/SmolLM2-135M-Instruct'] },
  'smollm2-int4': { recipe: ['derived.blocks_of_4_bits'], from: 'smollm2', quantised: true },
  'smollm2-genai': {
    recipe: ['builder.published', 'HuggingFaceTB/SmolLM2-135M-Instruct', 'int4'],
    builder: true,
    quantised: true,
  },

  'tiny-lfm2': tinyDecoder('Lfm2ForCausalLM', 'fp32'),
  'tiny-lfm2-moe': tinyDecoder('Lfm2MoeForCausalLM', 'fp32'),
  'tiny-lfm2-moe-int4': tinyDecoder('Lfm2MoeForCausalLM', 'int4'),
  'tiny-gpt-oss': tinyDecoder('GptOssForCausalLM', 'fp32'),
  'tiny-qwen3-vl': tinyDecoder('Qwen3VLForConditionalGeneration', 'fp32'),
  'tiny-qwen3.5': tinyDecoder('Qwen3_5ForConditionalGeneration', 'fp32'),
  'tiny-qwen3.5-moe': tinyDecoder('Qwen3_5MoeForConditionalGeneration', 'fp32'),
  'tiny-qwen3.5-moe-int4': tinyDecoder('Qwen3_5MoeForConditionalGeneration', 'int4'),

  'sklearn-forest': { recipe: ['classic.forest'] },
  'sklearn-svm': { recipe: ['classic.support_vectors'] },
  'sklearn-neighbours': { recipe: ['classic.neighbours'] },
  'sklearn-cdist': { recipe: ['classic.neighbours_by_cdist'] },
  'sklearn-regression': { recipe: ['classic.boosted_regression'] },
  'sklearn-text': { recipe: ['classic.text'] },
  xgboost: { recipe: ['classic.boosted_trees', 'xgboost'] },
  lightgbm: { recipe: ['classic.boosted_trees', 'lightgbm'] },
};

export function entryOf(name: string): Entry {
  const entry = catalogue[name];
  if (!entry) throw new Error(`No model is called "${name}". There are: ${Object.keys(catalogue).join(', ')}`);
  return entry;
}

/** The error allowed against native onnxruntime, as a share of an output's largest value or of a loudness. */
export function toleranceOf(name: string): number {
  const { quantised, chaoticSound } = entryOf(name);
  return (quantised ?? chaoticSound) ? 0.05 : 1e-3;
}
