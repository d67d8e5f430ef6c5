import { signal } from '@preact/signals';
import { lazy } from '../ui/lazy.tsx';

const HubDialog = lazy(async () => (await import('./HubDialog.tsx')).HubDialog);

export const isHubOpen = signal(false);

export function HubButton() {
  return (
    <>
      <button type="button" title="Open a model from the Hugging Face hub" onClick={() => (isHubOpen.value = true)}>
        Hub…
      </button>
      {isHubOpen.value && <HubDialog onClose={() => (isHubOpen.value = false)} />}
    </>
  );
}
