// The two engines behind one interface: open(model) gives { run(feeds, keep), close() }.

export function ourEngine(onnxlens, { threads, simd }) {
  onnxlens.configure({ maxThreads: threads, simd });
  return async (source) => {
    const model = await onnxlens.load(source);
    const program = await model.convert({ threads });
    model.dispose();
    return { run: (feeds, keep) => program.run(feeds, { keep }), close: () => program.dispose() };
  };
}

export function peerEngine(ort, { threads }) {
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'error';
  const wrap = (value) => (value instanceof ort.Tensor ? value : new ort.Tensor(value.type, value.data, value.dims));
  return async (source) => {
    const session = await ort.InferenceSession.create(source, { executionProviders: ['wasm'], logSeverityLevel: 3 });
    return {
      run: (feeds) =>
        session.run(Object.fromEntries(Object.entries(feeds).map(([name, value]) => [name, wrap(value)]))),
      close: () => session.release(),
    };
  };
}

/** In Node: onnxruntime-web, or the other build of onnxlens whose entry point is at the URL `against`. */
export async function openPeer(job) {
  const specifier = job.against ?? 'onnxruntime-web';
  return (job.against ? ourEngine : peerEngine)(await import(specifier), job);
}
