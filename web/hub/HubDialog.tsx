import { signal } from '@preact/signals';
import { formatBytes } from 'onnxlens/inspect';
import { findModels, isHubName } from 'onnxlens/read';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { explain, startTask } from '../state/tasks.ts';
import { offered, openVariant } from './variants.ts';

const name = signal('');
const endpoint = signal(new URLSearchParams(location.search).get('endpoint') ?? 'https://huggingface.co');

/** Nothing is sent anywhere until the form is submitted. */
export function HubDialog({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ isAsking?: boolean; error?: string }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const find = async () => {
    const place = name.value.trim();
    offered.value = null;
    setState({ isAsking: true });
    try {
      if (!isHubName(place) && !/^https?:/.test(place)) throw new Error('Write it as owner/name, or give a URL.');
      offered.value = await findModels(place, { endpoint: endpoint.value.trim() });
      setState({});
    } catch (error) {
      setState({ error: explain(error) });
    }
  };
  const found = offered.value;
  return (
    <dialog ref={dialog} class="hub" aria-labelledby="hub-title" onClose={onClose}>
      <h2 id="hub-title">Open from the Hugging Face hub</h2>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void find();
        }}
      >
        <label>
          Name or URL
          <input
            type="text"
            required
            placeholder="Xenova/all-MiniLM-L6-v2"
            value={name}
            onInput={({ currentTarget }) => (name.value = currentTarget.value)}
          />
        </label>
        <label>
          Address of the hub
          <input type="text" value={endpoint} onInput={({ currentTarget }) => (endpoint.value = currentTarget.value)} />
        </label>
        <div class="row start">
          <button type="submit" class="primary" disabled={state.isAsking}>
            {state.isAsking ? 'Asking…' : 'List its models'}
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </form>
      {state.error && (
        <p class="error" role="alert">
          {state.error}
        </p>
      )}
      {found && (
        <ul aria-label="Variants">
          {found.variants.map(({ path, bytes }) => (
            <li key={path}>
              <button
                type="button"
                onClick={() => {
                  dialog.current?.close();
                  startTask('Opening', (task) => openVariant(found, path, task));
                }}
              >
                <span>{path}</span> <small>{bytes !== null && formatBytes(bytes)}</small>
              </button>
            </li>
          ))}
        </ul>
      )}
    </dialog>
  );
}
