// What the file says about a node besides its operands: attributes, documentation and the exporter's metadata.
import type { GraphNode } from 'onnxlens';
import { onnxNode, opened } from '../state/model.ts';
import { inspected } from '../state/selection.ts';
import { Facts } from '../ui/controls.tsx';

const SHORT_TEXT = 60;

function Attribute({ node, name }: { node: GraphNode; name: string }) {
  const text = node.attributes[name];
  const isTensor = /^\w+\[/.test(text);
  const canOpen = opened.value?.model && onnxNode(node.id) === node && (isTensor || text.length > SHORT_TEXT);
  return (
    <>
      <span class="long-text" tabIndex={text.length > SHORT_TEXT ? 0 : undefined}>
        {text}
      </span>
      {canOpen && (
        <button
          type="button"
          class="inline"
          aria-label={`Open ${name}`}
          onClick={() => (inspected.value = { name, attributeOf: node.id })}
        >
          Open
        </button>
      )}
    </>
  );
}

export function Attributes({ node }: { node: GraphNode }) {
  return (
    <Facts
      facts={Object.keys(node.attributes).map((name) => [name, <Attribute key={name} node={node} name={name} />])}
    />
  );
}

/** The innermost frame of a Python stack trace, as `model.py:12`. */
function lastFrame(stack: string): string {
  const frame = [...stack.matchAll(/^\s*File "(.*)", line (\d+)/gm)].at(-1);
  return frame ? `${frame[1].split(/[\\/]/).at(-1) ?? ''}:${frame[2]}` : '';
}

/** Those of the first ONNX node behind it. */
export function Provenance({ node }: { node: GraphNode }) {
  const { doc, metadata = {} } = onnxNode(node.sources.at(0) ?? '') ?? {};
  const entries = Object.entries(metadata);
  const stack = entries.find(([key]) => key.endsWith('stack_trace'));
  const others = [...(doc ? [['doc_string', doc]] : []), ...entries.filter((entry) => entry !== stack)];
  return (
    <>
      {stack && (
        <details>
          <summary>
            Source lines <small>{lastFrame(stack[1])}</small>
          </summary>
          <pre class="name">{stack[1]}</pre>
        </details>
      )}
      {others.length > 0 && (
        <details>
          <summary>Metadata</summary>
          {others.map(([key, text]) => (
            <pre key={key} class="name">
              <small>{key}</small>
              {`\n${text}`}
            </pre>
          ))}
        </details>
      )}
    </>
  );
}
