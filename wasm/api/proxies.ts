// Vue, MobX and their like put objects inside a Proxy, where `this.#member` throws a TypeError.

const itself = Symbol('the object behind any Proxy');

type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Call it in the constructor. The link is a function because a deep Proxy would wrap a plain reference too. */
export function rememberIdentity(object: object): void {
  Object.defineProperty(object, itself, { value: () => object, configurable: true });
}

/** The object that a Proxy stands for. Anything else is returned as it is. */
export function unproxied<Target>(object: Target): Target {
  return (object as { [itself]?: () => Target } | undefined)?.[itself]?.() ?? object;
}

/** Makes every method of a class run on the object itself, also when it is called through a Proxy. */
export function runMethodsUnproxied({ prototype }: { prototype: object }): void {
  for (const key of Reflect.ownKeys(prototype)) {
    const method = Object.getOwnPropertyDescriptor(prototype, key)?.value as Method | undefined;
    if (key === 'constructor' || typeof method !== 'function') continue;
    Object.defineProperty(prototype, key, {
      value(this: unknown, ...args: unknown[]) {
        return method.apply(unproxied(this), args);
      },
    });
  }
}
