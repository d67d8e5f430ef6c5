// The right-hand panel: the selected nodes and value, or else the model.
import { opened } from '../state/model.ts';
import { inspected, selection } from '../state/selection.ts';
import { TensorViewer } from '../tensor/TensorViewer.tsx';
import { Splitter } from '../ui/Splitter.tsx';
import { ModelFacts } from './ModelFacts.tsx';
import { Selected } from './Selected.tsx';

export function Details() {
  return (
    <aside class="details" aria-label="Details">
      <Splitter name="details" label="the details" edge="left" />
      <div class="scroller" tabIndex={0}>
        <Selected />
        {inspected.value && <TensorViewer wanted={inspected.value} />}
        {!selection.value && !inspected.value && opened.value && <ModelFacts {...opened.value} />}
      </div>
    </aside>
  );
}
