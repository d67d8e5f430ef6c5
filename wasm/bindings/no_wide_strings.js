/* global addToLibrary */
// Embind always registers UTF-16 and UTF-32 strings. No binding takes one, so their converters are left out.
addToLibrary({
  _embind_register_std_wstring__deps: [],
  // eslint-disable-next-line no-unused-vars -- Emscripten checks the number of parameters.
  _embind_register_std_wstring: (type, characterSize, name) => {},
});
