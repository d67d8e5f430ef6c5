import { signal } from '@preact/signals';
import type { FunctionComponent } from 'preact';
import { report } from '../state/tasks.ts';

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<FunctionComponent<Props>>): FunctionComponent<Props> {
  const loaded = signal<FunctionComponent<Props> | null>(null);
  let loading: Promise<unknown> | undefined;
  return (props) => {
    loading ??= load().then((component) => (loaded.value = component), report);
    const Component = loaded.value;
    return Component && <Component {...props} />;
  };
}
