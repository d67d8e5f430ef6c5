// Each function reads a scanned page, and gives the text, the place and the confidence of each line.
import { readFileSync } from 'node:fs';

const bufferOf = (path) => new Uint8Array(readFileSync(path)).buffer;

export async function paddleocr({ detector, reader, width, height }) {
  const { PaddleOcrService } = await import('paddleocr');
  const service = await PaddleOcrService.createInstance({
    ort: await import('onnxruntime-node'),
    detection: { modelBuffer: bufferOf(detector) },
    recognition: {
      modelBuffer: bufferOf(reader),
      charactersDictionary: readFileSync('characters.txt', 'utf8').split('\n'),
    },
  });
  return service.recognize({ width, height, data: new Uint8Array(bufferOf('page.rgb')) });
}

export async function ppuPaddleOcr({ detector, reader }) {
  const { PaddleOcrService } = await import('ppu-paddle-ocr');
  const service = new PaddleOcrService({
    model: { detection: detector, recognition: reader, charactersDictionary: 'characters.txt' },
  });
  await service.initialize();
  return (await service.recognize(bufferOf('page.png'), { flatten: true })).results;
}
