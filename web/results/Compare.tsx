import { DEFAULT_TOLERANCE } from 'onnxlens/inspect';
import { comparison, reference, setReference, tolerance } from '../state/comparison.ts';
import { compareWithFiles } from '../state/files.ts';
import { modelSignal } from '../state/per-model.ts';
import { FileButton, IconButton, NumberField, Segments } from '../ui/controls.tsx';
import { ComparedValues } from './ComparedValues.tsx';
import { Ranking } from './Ranking.tsx';

const LISTS = { nodes: 'By node', values: 'By value' };
const chosenList = modelSignal<keyof typeof LISTS>('nodes');

function shownList(): keyof typeof LISTS {
  return comparison.value?.nodes.length ? chosenList.value : 'values';
}

function ChooseReference({ children }: { children: string }) {
  return (
    <FileButton label="Choose what to compare with" onFiles={compareWithFiles}>
      {children}
    </FileButton>
  );
}

/** A test folder is judged by its own rules until the user asks for a tolerance. */
function Tolerance({ hasRules }: { hasRules: boolean }) {
  const usesRules = hasRules && tolerance.value === null;
  return (
    <>
      {!usesRules && (
        <NumberField
          label="Tolerance"
          step="any"
          value={tolerance.value ?? DEFAULT_TOLERANCE}
          onChange={(next) => (tolerance.value = next)}
        />
      )}
      {hasRules && (
        <button type="button" onClick={() => (tolerance.value = usesRules ? DEFAULT_TOLERANCE : null)}>
          {usesRules ? 'Use a tolerance' : 'Use the test’s rules'}
        </button>
      )}
    </>
  );
}

export function CompareControls() {
  if (!reference.value) return null;
  return (
    <>
      <Segments
        label="List"
        options={LISTS}
        value={shownList()}
        onChange={(list) => (chosenList.value = list)}
        isDisabled={(list) => list === 'nodes' && !comparison.value?.nodes.length}
      />
      <span class="muted clip grow" title={reference.value.name}>
        against {reference.value.name}
      </span>
      <Tolerance hasRules={reference.value.kind === 'case'} />
      <ChooseReference>Change…</ChooseReference>
      <IconButton
        icon="close"
        label="Stop comparing"
        onClick={() => {
          setReference(null);
        }}
      />
    </>
  );
}

export function Compare() {
  const found = comparison.value;
  if (found)
    return (
      <div class="comparison">
        {shownList() === 'nodes' ? <Ranking nodes={found.nodes} /> : <ComparedValues of={found} />}
      </div>
    );
  if (reference.value) return null;
  return (
    <div class="empty">
      <p>
        Find the node at which this model departs from another on the same inputs, such as its original before
        quantising, or from reference tensors: .npz, .npy, .pb, a saved trace or a zipped test folder.
      </p>
      <ChooseReference>Choose a model or tensors…</ChooseReference>
    </div>
  );
}
