import type { ComponentProps } from 'preact';
import { isBusy } from '../state/tasks.ts';

/** Does nothing while a task is under way. It is not disabled then, because that would take the focus from it. */
export function TaskButton({ onClick, ...props }: ComponentProps<'button'>) {
  return <button type="button" {...props} aria-disabled={isBusy.value} onClick={isBusy.value ? undefined : onClick} />;
}
