// The engines behind one interface: open(model) gives { run(feeds, keep), close() }.

export function ourEngine(onnxlens, { threads, simd, dialect }) {
  onnxlens.configure({ maxThreads: threads, simd });
  return async (source) => {
    const model = await onnxlens.load(source);
    const program = await model.convert({ threads, ...(dialect && { dialect }) });
    model.dispose();
    return { run: (feeds, keep) => program.run(feeds, { keep }), close: () => program.dispose() };
  };
}

/** onnxruntime-web, or onnxruntime-node if the job has a `native` entry point. */
export function peerEngine(ort, { threads, native }) {
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'error';
  const provider = native
    ? { executionProviders: ['cpu'], intraOpNumThreads: threads }
    : { executionProviders: ['wasm'] };
  const wrap = (value) => (value instanceof ort.Tensor ? value : new ort.Tensor(value.type, value.data, value.dims));
  return async (source) => {
    const session = await ort.InferenceSession.create(source, { ...provider, logSeverityLevel: 3 });
    return {
      run: (feeds) =>
        session.run(Object.fromEntries(Object.entries(feeds).map(([name, value]) => [name, wrap(value)]))),
      close: () => session.release(),
    };
  };
}

/** LiteRT.js on its own conversion of a classifier. The picture's channels are moved last before any timing. */
export function liteRtEngine(liteRt, converted, { feeds, expected }) {
  const [{ dims, data }] = Object.values(feeds);
  const [batch, channels, height, width] = dims;
  const pixels = data.map((_, index) => data[(index % channels) * height * width + Math.floor(index / channels)]);
  const [[outputName, output]] = Object.entries(expected);
  return async () => {
    const model = await liteRt.loadAndCompile(converted, { accelerator: 'wasm' });
    return {
      async run() {
        const input = new liteRt.Tensor(pixels, [batch, height, width, channels]);
        const [result] = await model.run(input);
        const scores = result.toTypedArray();
        for (const tensor of [input, result]) tensor.delete();
        return { [outputName]: { ...output, data: scores } };
      },
      close: () => model.delete(),
    };
  };
}

/** In Node: onnxruntime, or the other build of onnxlens whose entry point is at the URL `against`. */
export async function openPeer(job) {
  if (job.against) return ourEngine(await import(job.against), job);
  const specifier = job.native ?? 'onnxruntime-web';
  const ort = await import(specifier);
  return peerEngine(ort.default ?? ort, job);
}
