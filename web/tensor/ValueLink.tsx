import { keyOf } from '../state/indexed-graph.ts';
import { inspected, inspectValue } from '../state/selection.ts';

interface ValueLinkProps {
  name: string;
  graph?: string;
  detail: string;
  onOpen?: () => void;
}

/** Opens a value in the tensor viewer. */
export function ValueLink({
  name,
  graph,
  detail,
  onOpen = () => {
    inspectValue({ name, graph });
  },
}: ValueLinkProps) {
  return (
    <button
      type="button"
      class="link"
      title={name}
      aria-current={(inspected.value !== null && keyOf(inspected.value) === keyOf({ name, graph })) || undefined}
      onClick={onOpen}
    >
      <span class="tail">
        <bdi>{name}</bdi>
      </span>{' '}
      <small>{detail}</small>
    </button>
  );
}
