import { MicVAD } from '@ricky0123/vad-web';

/** Listens to the microphone until a sentence ends. Gives every frame that was heard, with its probability of speech. */
globalThis.listen = (model) =>
  new Promise((resolve, reject) => {
    const [frames, probabilities] = [[], []];
    addEventListener('unhandledrejection', ({ reason }) => reject(reason));
    MicVAD.new({
      model,
      baseAssetPath: '/vad/',
      onnxWASMBasePath: '/onnxruntime/',
      onFrameProcessed({ isSpeech }, frame) {
        frames.push([...frame]);
        probabilities.push(isSpeech);
      },
      onSpeechEnd: (audio) => resolve({ frames, probabilities, seconds: audio.length / 16000 }),
    })
      .then((detector) => detector.start())
      .catch(reject);
  });

/** No two recordings start at the same sample, so the other side is given these frames in place of a microphone. */
globalThis.replay = async (model, frames) => {
  const probabilities = [];
  const detector = await MicVAD.new({
    model,
    baseAssetPath: '/vad/',
    onnxWASMBasePath: '/onnxruntime/',
    getStream: async () => new AudioContext().createMediaStreamDestination().stream,
    startOnLoad: false,
    onFrameProcessed: ({ isSpeech }) => probabilities.push(isSpeech),
  });
  detector.frameProcessor.resume();
  for (const frame of frames) await detector.processFrame(Float32Array.from(frame));
  return probabilities;
};
