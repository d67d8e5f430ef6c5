// The selected nodes, as the view on screen has them.
import type { GraphNode, GraphValue } from 'onnxlens';
import { formatCount, formatStepTime } from 'onnxlens/inspect';
import { describeValue } from '../graph/decorate.ts';
import { Operator } from '../results/cells.tsx';
import { exportSelection } from '../state/export.ts';
import { valuesAt, type IndexedGraph } from '../state/indexed-graph.ts';
import { branchOf, graphs, nodeName, unsupportedAt } from '../state/model.ts';
import { figuresByNode, results } from '../state/results.ts';
import { staleness } from '../state/run.ts';
import { inspectOperand, nodesSelectedIn, selectedSources, selection, showFunction } from '../state/selection.ts';
import { view, VIEW_NAMES } from '../state/view.ts';
import { ValueLink } from '../tensor/ValueLink.tsx';
import { Facts } from '../ui/controls.tsx';
import { TaskButton } from '../ui/TaskButton.tsx';
import { Attributes, Provenance } from './Attributes.tsx';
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
            onOpen={() => {
              inspectOperand(name);
            }}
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
  const { sources, domain, function: called } = node;
  const algorithm = results.value?.trace.steps.find(
    (step) => step.algorithm && step.op === node.op && step.sources.includes(sources[0]),
  )?.algorithm;
  const unsupported = unsupportedAt(node.id);
  return (
    <>
      <p class="name">
        {sources.slice(0, 4).map(nodeName).join(', ')}
        {sources.length > 4 && ', …'} {branchOf(node) && <small>in {branchOf(node)}</small>}
      </p>
      {unsupported && (
        <p class="error">
          Not supported{called && ` in its function: ${unsupported.op}`}: {unsupported.reason}
        </p>
      )}
      <Facts facts={Object.entries({ ...(domain && { domain }), ...(algorithm && { algorithm }) })} />
      <Attributes node={node} />
      {called && (
        <button
          type="button"
          onClick={() => {
            showFunction(called);
          }}
        >
          Open the function
        </button>
      )}
      <Values title="Reads" values={valuesAt(graph, node, node.inputs)} graph={graph} />
      <Values title="Writes" values={valuesAt(graph, node, node.outputs)} graph={graph} />
      <Provenance node={node} />
    </>
  );
}

function timeOf(nodes: GraphNode[]): string {
  const figures = [...new Set(nodes.flatMap(({ sources }) => sources))].flatMap(
    (id) => figuresByNode.value.get(id) ?? [],
  );
  if (figures.length === 0) return 'no step in this run';
  return (
    formatStepTime(
      figures.reduce((sum, { ms }) => sum + ms, 0),
      results.value?.trace.timing,
    ) + (staleness.value ? ', earlier' : '')
  );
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
