// Makes tensors from pictures and pictures from tensors, with whichever runtime it is given.

function drawing() {
  const data = new Uint8ClampedArray(5 * 3 * 4).map((_, index) => (index % 4 === 3 ? 255 : index * 4));
  const imageData = new ImageData(data, 5, 3);
  const canvas = Object.assign(document.createElement('canvas'), { width: 5, height: 3 });
  canvas.getContext('2d').putImageData(imageData, 0, 0);
  return { imageData, url: canvas.toDataURL() };
}

export async function convertPictures({ Tensor }) {
  const { imageData, url } = drawing();
  const element = Object.assign(new Image(), { src: url });
  await element.decode();
  const sources = { imageData, url, element, bitmap: await createImageBitmap(imageData) };
  const norm = { mean: [2, 4, 8], bias: [-1, 0, 1] };
  const sizes = [
    { resizedWidth: 3, resizedHeight: 2 },
    { resizedWidth: 6, resizedHeight: 4, norm },
  ];
  const formats = ['RGB', 'RGBA', 'BGR', 'RBG'].map((tensorFormat) => ({ tensorFormat, norm }));
  const results = {};
  for (const [kind, source] of Object.entries(sources)) {
    // onnxruntime refuses any format for an element.
    for (const options of [{}, { dataType: 'uint8' }, ...sizes, ...(kind === 'element' ? [] : formats)]) {
      const { type, dims, data } = await Tensor.fromImage(source, { ...options });
      results[`${kind} ${JSON.stringify(options)}`] = { type, dims, data: [...data] };
    }
  }

  for (const [channels, options] of [[1], [3], [4], [3, { format: 'RGB', norm }], [4, { format: 'RGBA' }]]) {
    const values = new Float32Array(channels * 6).map((_, index) => (index * 11) / 255);
    const tensor = new Tensor(values, [1, channels, 2, 3]);
    const image = tensor.toImageData(options);
    results[`to ${channels} ${JSON.stringify(options)}`] = [image instanceof ImageData, image.width, [...image.data]];
  }
  results.roundTrip = [...(await Tensor.fromImage((await Tensor.fromImage(url)).toDataURL())).data];
  return results;
}
