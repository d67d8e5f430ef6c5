import type { Backend } from './engine/backend.ts';
import { OnnxLensError } from './errors.ts';
import { registryThatCalls } from './finalization.ts';
import { rememberIdentity, runMethodsUnproxied } from './proxies.ts';

type Release = () => void;

const forgotten = /* @__PURE__ */ registryThatCalls<Release>((release) => {
  release();
});

/** Made out here so that it cannot capture the object that it outlives. */
function releaser(backend: Backend, id: number): Release {
  // A release fails only if the worker has died, and then there is nothing left to free.
  return () => void backend.call('release', id).catch(() => undefined);
}

/** Something that lives inside the engine. It is freed by `dispose`, or some time after it is collected. */
export abstract class Handle implements Disposable {
  static {
    runMethodsUnproxied(this);
  }

  /** @internal */
  protected readonly backend: Backend;
  readonly #kind: string;
  #id: number | undefined;

  /** @internal */
  constructor(kind: string, backend: Backend, id: number) {
    rememberIdentity(this);
    this.backend = backend;
    this.#kind = kind;
    this.#id = id;
    forgotten?.register(this, releaser(backend, id), this);
  }

  /** @internal */
  id(): number {
    if (this.#id === undefined) throw new OnnxLensError('disposed', `this ${this.#kind} has been disposed of`);
    return this.#id;
  }

  /** Frees its memory, after any run that is under way. A second call does nothing. */
  dispose(): void {
    if (this.#id === undefined) return;
    forgotten?.unregister(this);
    releaser(this.backend, this.#id)();
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
