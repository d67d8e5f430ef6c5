// Pictures and sounds, into models and out of them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import jpeg from 'jpeg-js';
import { decodePicture } from 'onnxlens/picture';
import { readSample } from 'onnxlens/read';
import { decodeSound, encodeWave, resampleSound } from 'onnxlens/sound';
import { f32 } from '../support/onnx.mjs';
import { output, scratchFolder } from '../support/project.mjs';
import { constant, detectorModel, echo, input, named, png, tone, wave, yoloModel } from './fixtures.mjs';
import { ask, assertClose, open, lightPython, ensureModel } from './support.mjs';

const anyPicture = { image: input('float32', 'batch', 3, 'height', 'width') };
const file = (path, contents) => named({ [path]: contents })[0];
const grey = file(
  'grey.png',
  png(200, 100, () => [51, 51, 51]),
);

test("resizing gives Pillow's pixels, to one level", async () => {
  const photograph = join(ensureModel('resnet18'), 'photograph.png');
  const cases = [
    ['bilinear', 97, 61],
    ['bicubic', 224, 224],
    ['lanczos', 80, 333],
    ['bicubic', 600, 400],
    ['nearest', 100, 64],
  ];
  const folder = scratchFolder();
  const save = ([filter, width, height], index) =>
    `open('${index}', 'wb').write(image.resize((${width}, ${height}), Image.${filter.toUpperCase()}).tobytes())`;
  const script = [
    'import sys',
    'from PIL import Image',
    "image = Image.open(sys.argv[1]).convert('RGBA')",
    ...cases.map(save),
  ];
  await output(lightPython(), ['-c', script.join('\n'), photograph], { cwd: folder });
  const opened = await open(echo(anyPicture));
  for (const [index, [filter, width, height]] of cases.entries()) {
    const { pictures } = await readSample(opened, photograph, {
      picture: { resize: 'stretch', filter, width, height },
    });
    assertClose(pictures.items[0].seen.data, readFileSync(join(folder, String(index))), 1);
  }
});

for (const [processor, settings, dims, placement, level] of [
  ['none', undefined, [224, 224], [-112, 0, 448, 224], (0.2 - 0.485) / 0.229],
  ['ViT', { size: 32, image_mean: [0.5], image_std: [0.5] }, [32, 32], [0, 0, 32, 32], -0.6],
  ['CLIP', { size: { shortest_edge: 40 }, crop_size: 32, do_rescale: false }, [32, 32], [-24, -4, 80, 40], 51],
  ['ConvNeXt', { size: 28, crop_pct: 0.875 }, [28, 28], [-18, -2, 64, 32], 0.2],
  ['DETR', { size: { shortest_edge: 80, longest_edge: 120 } }, [60, 120], [0, 0, 120, 60], 0.2],
]) {
  test(`a picture is prepared as the processor says: ${processor}`, async () => {
    const files = {
      'model.onnx': echo(anyPicture),
      ...(settings && { 'preprocessor_config.json': JSON.stringify(settings) }),
    };
    const { feeds, pictures, notes } = await readSample(await open(files), [grey, grey]);
    assert.deepEqual(feeds.image.dims, [2, 3, ...dims]);
    assert.deepEqual(Object.values(pictures.items[0].placement), placement);
    assertClose([feeds.image.data[0]], [level], 1e-4);
    assert.equal(notes.length, settings ? 0 : 1);
  });
}

test('a photograph is turned upright, and transparency lies on white', async () => {
  const data = Buffer.from(
    Array.from({ length: 32 * 16 }, (_, at) => Array(4).fill(at % 32 < 16 && at < 32 * 8 ? 255 : 0)).flat(),
  );
  const stored = jpeg.encode({ width: 32, height: 16, data }, 100).data;
  // The bright quarter is stored at the top left. Corners are numbered in reading order.
  for (const [orientation, corner] of [0, 1, 3, 2, 0, 1, 3, 2].entries()) {
    const exif = Buffer.from(
      `ffe100224578696600004d4d002a00000008000101120003000000010${`00${orientation + 1}`}000000000000`,
      'hex',
    );
    const {
      width,
      height,
      data: levels,
    } = await decodePicture(file('a.jpg', Buffer.concat([stored.subarray(0, 2), exif, stored.subarray(2)])));
    assert.equal(width, orientation < 4 ? 32 : 16);
    assert.equal(
      [0, width - 1, width * (height - 1), width * height - 1].findIndex((at) => levels[4 * at] > 128),
      corner,
    );
  }
  const drawing = await decodePicture(
    file(
      'a.png',
      png(2, 1, (x) => [0, 0, 0, 255 * x]),
    ),
  );
  assert.deepEqual([...drawing.data], [255, 255, 255, 255, 0, 0, 0, 255]);
});

test('oversized and damaged files are refused by name', async () => {
  const huge = png(1, 1, () => [0, 0, 0]);
  huge.writeUInt32BE(70_000_000, 16);
  await assert.rejects(decodePicture(file('huge.png', huge)), {
    code: 'limit',
    message: /huge\.png is 70000000×1; a picture may have/,
  });
  const cut = file('cut.png', (await grey.blob.arrayBuffer()).slice(0, 60));
  await assert.rejects(decodePicture(cut), { code: 'invalid-input', message: /cut\.png cannot be read as a picture/ });
  const long = file('long.wav', wave([new Float32Array(601_000)], 1000, '8'));
  await assert.rejects(decodeSound(long), {
    code: 'limit',
    message: /long\.wav lasts 601 seconds; a sound may last 600/,
  });
  await assert.rejects(
    decodeSound(file('a.mp3', 'ID3\x04\0')),
    /a\.mp3 cannot be read as a sound: Node reads WAV only/,
  );
  await assert.rejects(ask(echo({ x: input('float32', 4) }), grey), /no input takes a picture; the inputs are "x"/);
});

const rounded = (boxes) =>
  boxes.map(({ label, left, top, right, bottom }) => [label, ...[left, top, right, bottom].map(Math.round)]);

test("YOLO's boxes lose their duplicates and their padding", async () => {
  const { answers, sample } = await ask(
    yoloModel,
    file(
      'wide.png',
      png(128, 64, () => [0, 0, 0]),
    ),
  );
  assertClose([sample.feeds.images.data[0]], [114 / 255], 1e-6);
  assert.deepEqual(rounded(answers[0].rows[0]), [
    ["shepherd's dog", 16, 16, 48, 48],
    ['cat', 88, 0, 104, 32],
  ]);
});

test("DETR's boxes leave out its class for nothing", async () => {
  const outputs = {
    pred_boxes: f32([
      [
        [0.5, 0.5, 0.5, 0.2],
        [0.1, 0.1, 0.1, 0.1],
      ],
    ]),
    logits: f32([
      [
        [0, 9, 0],
        [0, 0, 9],
      ],
    ]),
  };
  const files = {
    'model.onnx': constant(anyPicture, outputs),
    'labels.txt': 'cat\r\ndog\r\n',
    'preprocessor_config.json': '{ "size": 32 }',
  };
  const { answers } = await ask(files, grey);
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['boxes'],
  );
  assert.deepEqual(rounded(answers[0].rows[0]), [['dog', 50, 40, 150, 60]]);
});

test('a picture comes back as a picture, or as a mask if that is asked for', async () => {
  const halves = file(
    'halves.png',
    png(8, 4, (x) => (x < 2 ? [200, 10, 0] : [0, 10, 200])),
  );
  const files = {
    'model.onnx': echo(anyPicture),
    'preprocessor_config.json': '{ "do_rescale": true }',
    'labels.txt': 'red\ngreen\nblue',
  };
  const [asPicture] = (await ask(files, halves, { as: 'picture' })).answers;
  assert.deepEqual(asPicture.rows[0], await decodePicture(halves));
  const [asMask] = (await ask(files, halves, { as: 'mask' })).answers;
  assert.deepEqual(
    asMask.rows[0].classes.map(({ label, share }) => [label, share]),
    [
      ['blue', 0.75],
      ['red', 0.25],
    ],
  );
  await assert.rejects(
    ask(files, halves, { as: 'sound' }),
    /no output can be read as sound; they can as "mask", "picture", "raw"/,
  );
});

test('every depth of WAV gives the mean of its channels', async () => {
  const channels = [tone(440, 8000, 0.1, 0.6), tone(440, 8000, 0.1, 0.2)];
  for (const [depth, bound] of Object.entries({
    8: 0.01,
    16: 1e-4,
    24: 1e-6,
    32: 1e-6,
    '32f': 1e-6,
    64: 1e-6,
    '8m': 0.02,
  }))
    assertClose(
      (await decodeSound(file('a.wav', wave(channels, 8000, depth)))).samples,
      tone(440, 8000, 0.1, 0.4),
      bound,
    );
  const saved = await decodeSound({
    path: 'b.wav',
    blob: encodeWave({ samples: Float32Array.of(0.5, -3, 3), rate: 22050 }),
  });
  assert.deepEqual([saved.rate, ...saved.samples], [22050, 0.5, -1, 32767 / 32768]);
});

test('resampling keeps what the new rate can hold, and removes what would fold back', async () => {
  const resampled = async (hertz, from, to) =>
    (await resampleSound({ samples: Float32Array.from(tone(hertz, from, 0.2)), rate: from }, to)).samples.slice(
      200,
      -200,
    );
  assertClose(await resampled(3000, 44100, 16000), tone(3000, 16000, 0.2).slice(200, -200), 1e-3);
  assertClose(await resampled(1000, 8000, 16000), tone(1000, 16000, 0.2).slice(200, -200), 1e-3);
  assertClose(await resampled(9000, 44100, 16000), new Float32Array(2800), 1e-3);
});

test("Whisper's features put a kilohertz in its band, and silence 80 dB lower", async () => {
  const { feeds, notes } = await readSample(
    await open(echo({ input_features: input('float32', 1, 80, 50) })),
    file('a.wav', wave([tone(1000, 48000, 1)], 48000)),
  );
  const frame = Array.from({ length: 80 }, (_, band) => feeds.input_features.data[band * 50 + 25]);
  assert.equal(frame.indexOf(Math.max(...frame)), 26);
  assertClose([Math.max(...feeds.input_features.data) - frame[79]], [2], 1e-5);
  assert.deepEqual(notes, ['The model hears the first 0.5 of the 1 seconds of a.wav']);
});

test('a voice detector hears every window, with its state handed on', async () => {
  const samples = [...Array(5120).fill(0), ...tone(500, 16000, 0.3, 0.9), ...Array(5120).fill(0)];
  const { sample, outputs, answers } = await ask(detectorModel, file('a.wav', wave([samples], 16000)));
  assert.deepEqual([sample.feeds.input.dims, [...sample.feeds.sr.data], sample.generated], [[1, 576], [16000n], []]);
  assert.deepEqual(
    [outputs.output.dims, [...outputs.stateN.data]],
    [
      [30, 1],
      [30, 30],
    ],
  );
  assert.deepEqual(answers[0].spans, [{ start: 0.32, end: 0.64 }]);
});
