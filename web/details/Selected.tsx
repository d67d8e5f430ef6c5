// The selected nodes, as the view on screen has them.
import type { GraphNode, GraphValue } from 'onnxlens';
import { formatCount, formatTime } from 'onnxlens/inspect';
import { describeValue } from '../graph/decorate.ts';
import { Operator } from '../results/cells.tsx';
import { exportSelection } from '../state/export.ts';
import { valuesAt, type IndexedGraph } from '../state/indexed-graph.ts';
import { branchOf, graphs, opened } from '../state/model.ts';
import { figuresByNode, results } from '../state/results.ts';
import { staleness } from '../state/run.ts';
import { inspected, nodesSelectedIn, selectedSources, selection } from '../state/selection.ts';
import { view, VIEW_NAMES } from '../state/view.ts';
import { ValueLink } from '../tensor/ValueLink.tsx';
import { Facts } from '../ui/controls.tsx';
import { TaskButton } from '../ui/TaskButton.tsx';
import { NodeButtons } from './NodeButtons.tsx';

const MAX_VALUES = 200;

function Values({ title, values, graph }: { title: string; values: GraphValue[]; graph: IndexedGraph }) {
  if (values.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      {values.slice(0, MAX_VALUES).map((value, index) => {
        const detail = describeValue(graph, value) + (value.constant ? ' · constant' : '');
        const name = graph.names.get(value);
        return name ? (
          <ValueLink
            key={index}
            {...name}
            detail={detail}
            onOpen={() => (inspected.value = { ...name, iteration: inspected.value?.iteration })}
          />
        ) : (
          <p key={index} class="link">
            %{value.id} <small>{detail}</small>
          </p>
        );
      })}
    </>
  );
}

function NodeFacts({ node, graph }: { node: GraphNode; graph: IndexedGraph }) {
  const { sources } = node;
  const unsupported = opened.value?.model?.unsupported.find((entry) => entry.nodes.includes(node.id));
  return (
    <>
      <p class="name">
        {sources.slice(0, 4).join(', ')}
        {sources.length > 4 && ', …'} {branchOf(node) && <small>in {branchOf(node)}</small>}
      </p>
      {unsupported && <p class="error">Not supported: {unsupported.reason}</p>}
      <Facts facts={Object.entries({ ...(node.domain && { domain: node.domain }), ...node.attributes })} />
      <Values title="Reads" values={valuesAt(graph, node, node.inputs)} graph={graph} />
      <Values title="Writes" values={valuesAt(graph, node, node.outputs)} graph={graph} />
    </>
  );
}

function timeOf(nodes: GraphNode[]): string {
  const figures = [...new Set(nodes.flatMap(({ sources }) => sources))].flatMap(
    (id) => figuresByNode.value.get(id) ?? [],
  );
  if (figures.length === 0) return 'no step in this run';
  return formatTime(figures.reduce((sum, { ms }) => sum + ms, 0)) + (staleness.value ? ', earlier' : '');
}

export function Selected() {
  const [inView, chosenIn] = [graphs.value[view.value], selection.value && graphs.value[selection.value.view]];
  if (!chosenIn) return null;
  const graph = inView && nodesSelectedIn(inView).length ? inView : chosenIn;
  const nodes = nodesSelectedIn(graph);
  const node = nodes.length === 1 ? nodes[0] : undefined;
  const listed = Object.values(graphs.value).filter((other) => !node || other !== graph);
  return (
    <section aria-label="Selection">
      <div class="row">
        <h2 class="title">{node ? <Operator op={node.op} /> : formatCount(nodes.length, 'node')}</h2>
        {results.value && <span class="muted">{timeOf(nodes)}</span>}
      </div>
      {graph !== inView && <p class="muted">From the {VIEW_NAMES[graph.view]} view; this one has no node for it.</p>}
      {node && <NodeFacts node={node} graph={graph} />}
      {listed.length > 0 && <h3>{node ? 'In the other views' : 'In each view'}</h3>}
      <Facts
        facts={listed.map((other) => [
          VIEW_NAMES[other.view],
          <NodeButtons key={other.view} nodes={nodesSelectedIn(other)} of={other.view} />,
        ])}
      />
      {results.value?.isSaved === false && selectedSources().length > 0 && (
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
