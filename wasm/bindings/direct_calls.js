/* global addToLibrary, wasmTable */
// With more than 2 GB of memory, Embind looks a function up and gathers its arguments at every call, only to make a
// returned pointer unsigned. This looks it up once.
addToLibrary({
  $getDynCaller__deps: ['$wasmTable'],
  $getDynCaller: (signature, pointer) => {
    const target = wasmTable.get(pointer);
    return signature[0] === 'p' ? (...args) => target(...args) >>> 0 : target;
  },
});
