/** Prints the head of a Markdown table and returns a function that prints a row, so that rows show as they come. */
export function startTable(...columns) {
  const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);
  console.log();
  printRow(...columns);
  printRow(...columns.map(() => '---'));
  return printRow;
}
