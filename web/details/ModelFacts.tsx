import { formatBytes, formatCount, formatLarge } from 'onnxlens/inspect';
import { dialect, graphs, opened } from '../state/model.ts';
import { chooseDialect } from '../state/open.ts';
import { warnings as allWarnings } from '../state/results.ts';
import { Choice, Facts } from '../ui/controls.tsx';
import { NodeButtons } from './NodeButtons.tsx';

const MAX_WARNINGS = 100;

export function ModelFacts({ metadata, model }: NonNullable<typeof opened.value>) {
  const warnings = allWarnings.value;
  // A quantiser imports every domain that it knows, used or not.
  const domains = new Set(['', 'ai.onnx', ...(graphs.value.onnx?.nodes.map(({ domain }) => domain) ?? [])]);
  const facts = {
    Producer: metadata.producer,
    Opsets: Object.entries(metadata.opsets)
      .filter(([domain]) => domains.has(domain))
      .map(([domain, version]) => `${domain || 'ai.onnx'} ${String(version)}`)
      .join(', '),
    Graph: formatCount(metadata.nodeCount, 'node'),
    Optimised: graphs.value.optimized && formatCount(graphs.value.optimized.nodes.length, 'node'),
    Parameters: formatLarge(metadata.parameterCount),
    Weights: formatBytes(metadata.weightBytes),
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
      {model && (
        <div class="form" title="Whose answer to give where ONNX's specification and onnxruntime differ">
          <Choice
            label="Dialect"
            options={{ onnx: 'ONNX', onnxruntime: 'onnxruntime' }}
            value={dialect.value}
            onChange={chooseDialect}
          />
        </div>
      )}
      {model?.unsupported.map(({ op, domain, nodes, reason }) => (
        <div class="card" key={`${domain} ${op} ${reason}`}>
          <p class="error">
            {op}: {reason}
          </p>
          <NodeButtons of="onnx" nodes={nodes.flatMap((id) => graphs.value.onnx?.bySource.get(id) ?? [])} />
        </div>
      ))}
      {warnings.length > 0 && <h3>{formatCount(warnings.length, 'warning')}</h3>}
      {warnings.slice(0, MAX_WARNINGS).map((warning) => (
        <p class="warning" key={warning}>
          {warning}
        </p>
      ))}
      {warnings.length > MAX_WARNINGS && <p class="muted">and {warnings.length - MAX_WARNINGS} more</p>}
      <p class="hint">Select a node in the graph or a row in the table to see its tensors.</p>
    </section>
  );
}
