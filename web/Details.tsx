// The right-hand panel: the selected nodes and value, or else the model.
import { batch } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { formatBytes, formatCount, formatTime } from 'onnxlens/inspect';
import { describeValue } from './graph/decorate.ts';
import { Operator } from './results/cells.tsx';
import { exportSelection } from './state/export.ts';
import { graphs, opened, program, type IndexedGraph } from './state/model.ts';
import { figuresByNode, results } from './state/results.ts';
import { inspected, nodesSelectedIn, selectedSources, selection, selectNodes } from './state/selection.ts';
import { view, VIEW_NAMES, type View } from './state/view.ts';
import { TensorViewer } from './tensor/TensorViewer.tsx';
import { ValueLink } from './tensor/ValueLink.tsx';
import { Facts } from './ui/controls.tsx';
import { Splitter } from './ui/Splitter.tsx';
import { TaskButton } from './ui/TaskButton.tsx';

const MAX_LISTED = 24;

function Values({ title, ids, graph }: { title: string; ids: (string | null)[]; graph: IndexedGraph }) {
  const values = ids.flatMap((id) => graph.values.get(id ?? '') ?? []);
  if (values.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      {values.slice(0, 200).map((value, index) => {
        const { id, name, constant } = value;
        const detail = describeValue(value) + (constant ? ' · constant' : '');
        if (name === null)
          return (
            <p key={index} class="link">
              %{id} <small>{detail}</small>
            </p>
          );
        return (
          <ValueLink
            key={index}
            name={name}
            detail={detail}
            onOpen={() => (inspected.value = { name, iteration: inspected.value?.iteration })}
          />
        );
      })}
    </>
  );
}

function NodeButtons({ nodes, of }: { nodes: GraphNode[]; of: View }) {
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
          title={node.sources.join('\n')}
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

function Selected({ nodes, graph }: { nodes: GraphNode[]; graph: IndexedGraph }) {
  const sources = selectedSources();
  const node = nodes.length === 1 ? nodes[0] : undefined;
  const ms = sources.reduce((sum, id) => sum + (figuresByNode.value.get(id)?.ms ?? 0), 0);
  const unsupported = opened.value?.model?.unsupported.find((entry) => node && entry.nodes.includes(node.id));
  const others = Object.values(graphs.value).filter((other) => other !== graph);
  return (
    <section aria-label="Selection">
      <div class="row">
        <h2 class="title">{node ? <Operator op={node.op} /> : formatCount(nodes.length, 'node')}</h2>
        {results.value && <span class="muted">{formatTime(ms)}</span>}
      </div>
      {node && (
        <p class="name">
          {sources.slice(0, 4).join(', ')}
          {sources.length > 4 && ', …'}
        </p>
      )}
      {unsupported && <p class="error">Not supported: {unsupported.reason}</p>}
      {node && <Facts facts={Object.entries({ ...(node.domain && { domain: node.domain }), ...node.attributes })} />}
      {node && <Values title="Reads" ids={node.inputs} graph={graph} />}
      {node && <Values title="Writes" ids={node.outputs} graph={graph} />}
      {others.length > 0 && <h3>In the other views</h3>}
      <Facts
        facts={others.map((other) => [
          VIEW_NAMES[other.view],
          <NodeButtons key={other.view} nodes={nodesSelectedIn(other)} of={other.view} />,
        ])}
      />
      {results.value?.isSaved === false && sources.length > 0 && (
        <TaskButton
          title="A backend-test folder with these nodes and their traced inputs and outputs. Shift-click selects more nodes."
          onClick={exportSelection}
        >
          Cut out as a test case
        </TaskButton>
      )}
    </section>
  );
}

function ModelFacts({ metadata, model }: NonNullable<typeof opened.value>) {
  const warnings = program.value?.warnings ?? [];
  const facts = {
    Producer: metadata.producer,
    Opsets: Object.entries(metadata.opsets)
      .map(([domain, version]) => `${domain || 'ai.onnx'} ${String(version)}`)
      .join(', '),
    Graph: formatCount(metadata.nodeCount, 'node'),
    Optimised: graphs.value.optimized && formatCount(graphs.value.optimized.nodes.length, 'node'),
    Weights: `${formatCount(metadata.parameterCount, 'parameter')}, ${formatBytes(metadata.weightBytes)}`,
  };
  return (
    <section aria-labelledby="model-title">
      <h2 id="model-title">Model</h2>
      {metadata.doc && <p class="name">{metadata.doc.slice(0, 600)}</p>}
      <Facts
        facts={[...Object.entries(facts), ...Object.entries(metadata.properties)].flatMap(([term, text]) =>
          text ? [[term, text.slice(0, 200)] as [string, string]] : [],
        )}
      />
      {model?.unsupported.map(({ op, domain, nodes, reason }) => (
        <div class="card" key={`${domain} ${op} ${reason}`}>
          <p class="error">
            {op}: {reason}
          </p>
          <NodeButtons of="onnx" nodes={nodes.flatMap((id) => graphs.value.onnx?.bySource.get(id) ?? [])} />
        </div>
      ))}
      {warnings.length > 0 && (
        <details>
          <summary>{formatCount(warnings.length, 'warning')}</summary>
          {warnings.map((warning) => (
            <p class="warning" key={warning}>
              {warning}
            </p>
          ))}
        </details>
      )}
      <p class="hint">Select a node in the graph or a row in the table to see its tensors.</p>
    </section>
  );
}

export function Details() {
  const graph = selection.value && graphs.value[selection.value.view];
  return (
    <aside class="details" aria-label="Details">
      <Splitter name="details" label="the details" edge="left" />
      <div class="scroller" tabIndex={0}>
        {selection.value && graph && <Selected nodes={selection.value.nodes} graph={graph} />}
        {inspected.value && <TensorViewer wanted={inspected.value} />}
        {!selection.value && !inspected.value && opened.value && <ModelFacts {...opened.value} />}
      </div>
    </aside>
  );
}
