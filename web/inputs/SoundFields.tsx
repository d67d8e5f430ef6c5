import type { Sound } from 'onnxlens/read';
import { useEffect, useState } from 'preact/hooks';
import { giveItems } from '../state/inputs.ts';
import { explain, report } from '../state/tasks.ts';
import { lazy } from '../ui/lazy.tsx';

const Waveform = lazy(async () => (await import('../ui/Waveform.tsx')).Waveform);
const LONGEST_RECORDING_MS = 5 * 60_000;

function release({ stream }: MediaRecorder): void {
  for (const track of stream.getTracks()) track.stop();
}

export function SoundFields({ name, sound }: { name: string; sound?: Sound }) {
  const [recorder, setRecorder] = useState<MediaRecorder | null>(null);
  useEffect(() => {
    if (!recorder) return undefined;
    const timer = setTimeout(() => {
      recorder.stop();
    }, LONGEST_RECORDING_MS);
    // A recording that is under way when another model opens is not for that model.
    return () => {
      clearTimeout(timer);
      recorder.ondataavailable = null;
      release(recorder);
    };
  }, [recorder]);

  const record = async () => {
    try {
      const started = new MediaRecorder(await navigator.mediaDevices.getUserMedia({ audio: true }));
      started.ondataavailable = ({ data: blob }) => {
        setRecorder(null);
        void giveItems(name, 'recorded', [{ file: { path: 'recording.wav', blob }, input: name }]);
      };
      started.start();
      setRecorder(started);
    } catch (cause) {
      report(new Error(`The microphone cannot be used: ${explain(cause)}`, { cause }));
    }
  };
  return (
    <>
      {sound && <Waveform sound={sound} label="the input" />}
      <button
        type="button"
        class={recorder ? 'alarm' : ''}
        onClick={() => {
          if (recorder) recorder.stop();
          else void record();
        }}
      >
        {recorder ? 'Stop recording' : 'Record'}
      </button>
    </>
  );
}
