import { inspected, inspectValue } from '../state/selection.ts';

interface ValueLinkProps {
  name: string;
  detail: string;
  onOpen?: () => void;
}

/** Opens a value in the tensor viewer. */
export function ValueLink({
  name,
  detail,
  onOpen = () => {
    inspectValue({ name });
  },
}: ValueLinkProps) {
  return (
    <button
      type="button"
      class="link"
      title={name}
      aria-current={inspected.value?.name === name || undefined}
      onClick={onOpen}
    >
      <span class="tail">
        <bdi>{name}</bdi>
      </span>{' '}
      <small>{detail}</small>
    </button>
  );
}
