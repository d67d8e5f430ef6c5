// The application that every route runs: it draws a 1 and has the model read it.
export async function readDigit({ configure, engineInfo, load }, source, configuration = {}, loadOptions = {}) {
  configure(configuration);
  const program = await (await load(source, loadOptions)).convert();
  const data = new Float32Array(28 * 28);
  for (let row = 4; row < 24; row++) data.fill(1, row * 28 + 13, row * 28 + 16);
  const { probabilities } = await program.run([{ type: 'float32', dims: [1, 1, 28, 28], data }]);
  const { simd, threaded, worker } = await engineInfo();
  return { digit: probabilities.data.indexOf(Math.max(...probabilities.data)), simd, threaded, worker };
}
