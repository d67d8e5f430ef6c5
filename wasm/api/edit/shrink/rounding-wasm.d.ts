/** The build makes `#rounding` the bytes of wasm/bindings/rounding.cpp. They are so few that the script holds them. */
declare const bytes: Uint8Array<ArrayBuffer>;
export default bytes;
