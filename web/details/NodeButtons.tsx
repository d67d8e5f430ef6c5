import { batch } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { nodeName } from '../state/model.ts';
import { selectNodes } from '../state/selection.ts';
import { view, type View } from '../state/view.ts';

const MAX_LISTED = 24;

/** A button for each node, which goes to it in its view. */
export function NodeButtons({ nodes, of }: { nodes: GraphNode[]; of: View }) {
  const go = (node: GraphNode) => {
    batch(() => {
      view.value = of;
      selectNodes(of, [node]);
    });
  };
  return (
    <span class="chips">
      {nodes.slice(0, MAX_LISTED).map((node) => (
        <button
          type="button"
          key={node.id}
          title={node.sources.map(nodeName).join('\n')}
          onClick={() => {
            go(node);
          }}
        >
          {node.op}
        </button>
      ))}
      {nodes.length > MAX_LISTED && <span class="muted">and {nodes.length - MAX_LISTED} more</span>}
      {nodes.length === 0 && <span class="muted">{of === 'onnx' ? 'none' : 'folded away'}</span>}
    </span>
  );
}
