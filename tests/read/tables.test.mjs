import assert from 'node:assert/strict';
import { test } from 'node:test';
import { predictionsToCsv } from 'onnxlens/read';
import { readTable } from 'onnxlens/table';
import { named, pipelineModel } from './fixtures.mjs';
import { ask } from './support.mjs';

const info = (name, type, ...dims) => ({ name, type, dims });
const matrix = [info('X', 'float32', 'rows', 3)];
const columns = [
  info('sepal_length__cm_', 'float32', null, 1),
  info('Kind', 'string', null, 1),
  info('count', 'int64', null),
];
const read = (inputs, text, options, path = 'rows.csv') => readTable(inputs, named({ [path]: text })[0], options);
const valuesOf = ({ feeds }) => Object.values(feeds).map(({ dims, data }) => [dims, [...data]]);

for (const [form, text] of Object.entries({
  bare: '1.5,-2,3\n4,5000.25,6\n',
  'with a header': 'a,b,c\n1.5,-2,3\n4,5000.25,6',
  'with an index': ',a,b,c\n0,1.5,-2,3\n1,4,5000.25,6\n',
  "with pandas' numbers for names": ',0,1,2\n0,1.5,-2,3\n1,4,5000.25,6\n',
  'with an index that was saved twice': 'Unnamed: 0,a,b,c\n0,1.5,-2,3\n1,4,5000.25,6\n',
  "with R's row names": '"a","b","c"\n"1",1.5,-2,3\n"2",4,5000.25,6\n',
  'with an id': 'ID,a,b,c\nx7,1.5,-2,3\nx8,4,5000.25,6\n',
  'with a column of words, and a total': 'species,a,b,c\nx,1.5,-2,3\ny,4,5000.25,6\nTotal,5.5,4998.25,9\n',
  'with a title and empty rows': 'Harvest,,\nYear,2024,\n,,\na,b,c\n\n1.5,-2,3\n,,\n4,5000.25,6\n\n',
  'from a European spreadsheet': '\ufeffa;b;c\r\n1,5;−2;3\r\n4;5.000,25;6\r\n',
  "with Excel's line for the delimiter": 'sep=|\na|b|c\n1.5|-2|3\n4|5000.25|6\n',
  'with quoted decimal commas': 'a,b,c\n"1,5",-2,3\n4,"5 000,25",6\n',
  'with thousands': 'a\tb\tc\n1.5\t-2\t3\n4\t5,000.25\t6\n',
  'with spaces and a last delimiter': 'a, b, c,\n 1.5, -2, 3,\n4, 5.00025e3, 6,\n',
  'as typed': '[[1.5, -2, 3],\n [4, 5000.25, 6]]',
  'as JSON': '{ "x": [[1.5, -2, 3], [4, 5000.25, 6]] }',
  'as a tensor in JSON': '{ "X": { "dims": [2, 3], "data": [1.5, -2, 3, 4, 5000.25, 6] } }',
  'as records': '[{ "a": 1.5, "b": -2, "c": 3 }, { "c": 6, "b": 5000.25, "a": 4 }]',
})) {
  test(`a table ${form} gives the same matrix`, async () => {
    assert.deepEqual(valuesOf(await read(matrix, text)), [
      [
        [2, 3],
        [1.5, -2, 3, 4, 5000.25, 6],
      ],
    ]);
  });
}

test('columns go to inputs by name, whatever their order, case and spacing', async () => {
  const reading = await read(
    columns,
    'Field notes\nCOUNT,note,kind ,Sepal Length (cm)\n9007199254740993,x,"a, ""b""\nc",1.5\n2.0,y,007,\n',
  );
  assert.deepEqual(valuesOf(reading), [
    [
      [2, 1],
      [1.5, NaN],
    ],
    [
      [2, 1],
      ['a, "b"\nc', '007'],
    ],
    [[2], [9007199254740993n, 2n]],
  ]);
  assert.deepEqual(reading.notes, [
    'rows.csv: what lies above line 2 was taken for a title',
    'rows.csv: "note" went to no input',
    'rows.csv: 1 empty cell became NaN, the first in line 5, column "Sepal Length (cm)"',
  ]);
});

test('columns are otherwise taken in order, or as chosen', async () => {
  assert.deepEqual(valuesOf(await read(columns, '1.5,a,2\n')), [
    [[1, 1], [1.5]],
    [[1, 1], ['a']],
    [[1], [2n]],
  ]);
  assert.deepEqual(valuesOf(await read(matrix, 'x,y,z\n1,2,3\n')), [
    [
      [1, 3],
      [1, 2, 3],
    ],
  ]);
  assert.deepEqual(valuesOf(await read(matrix, 'a,b,c,d\n1,2,3,4\n', { columns: ['D', 'a', 'b'] })), [
    [
      [1, 3],
      [4, 1, 2],
    ],
  ]);
  assert.deepEqual(valuesOf(await read(matrix, '1,2,\n3,4,\n5,6,\n7,8,9'))[0][1], [
    1,
    2,
    NaN,
    3,
    4,
    NaN,
    5,
    6,
    NaN,
    7,
    8,
    9,
  ]);
  assert.deepEqual(valuesOf(await read(matrix, 'a;b;c\n1,250;2;3', { decimal: ',' }))[0][1], [1.25, 2, 3]);
  const texts = [info('X', 'string', null)];
  assert.deepEqual(valuesOf(await read(texts, 'id,review\n1,"Good, really"\n', { columns: ['review'] })), [
    [[1], ['Good, really']],
  ]);
  assert.deepEqual(valuesOf(await read(texts, 'Good, really\nBad\n', {}, 'lines.txt')), [
    [[2], ['Good, really', 'Bad']],
  ]);
});

for (const [inputs, text, message] of [
  [matrix, 'a;b;c\n1;2;3\n1,250;2;3', /line 3, column "a": "1,250" could have a decimal mark or a thousands separator/],
  [matrix, 'a;b;c\n1.250;2;3', /line 2, column "a": "1.250" could have/],
  [matrix, 'a;b;c\n1,5;2;3\n1.5;2;3', /line 2, column "a": "1,5" has a decimal comma, but "1.5" in line 3 has a point/],
  [matrix, 'a,b,c\n1,2,3\n\n4,five,6', /line 4, column "b": "five" is not a number/],
  [matrix, '1,two,3\n4,5,6', /line 1, column 2: "two" is not a number/],
  [matrix, 'a,b,c\n1,2,3\n1,5,2,3', /line 3 has 4 cells, but line 1 has 3; a cell with a comma/],
  [matrix, 'a,b,c\n1,2,3\n4,5', /line 3 has 2 cells, but line 1 has 3/],
  [matrix, 'a,b,c,target\n1,2,3,0', /line 1 has 4 columns \("a", "b", "c", "target"\), but the model takes 3; choose/],
  [matrix, 'a,b,c\n1,"2,3\n4,5,6', /line 2: a quotation mark is not closed/],
  [matrix, 'a,b,c\n', /line 1 is a header, and no rows follow it/],
  [matrix, Buffer.from('a,b,c\n1,2,3', 'utf16le'), /rows\.csv is not text in UTF-8/],
  [matrix, '{ "X": [1, 2, }', /rows\.csv is not valid JSON/],
  [matrix, '{ "Y": [1, 2, 3] }', /no input is called "Y"; the inputs are "X"/],
  [matrix, `a,b,c\n${'1,2,3\n'.repeat(1_400_000)}`, /more than 4,194,304 cells/],
  [columns, 'kind,count,length\na,1,2', /line 1 has no column "sepal_length__cm_"; it has "kind", "count", "length"/],
  [columns, 'sepal length cm,kind,KIND,count\n1,a,b,2', /columns 2 and 3 are both called "Kind"/],
  [
    columns,
    'sepal length cm,kind,count\n1,a,\n',
    /line 2, column "count": an empty cell does not fit the input "count"/,
  ],
  [[info('n', 'int64', null)], '{ "n": [9007199254740993] }', /JSON rounds integers/],
]) {
  test(`a table is refused with ${message.source}`, () =>
    assert.rejects(read(inputs, text), { name: 'OnnxLensError', message }));
}

test('predictions follow their rows, and cells stay text in the CSV', async () => {
  const { answers } = await ask(
    pipelineModel,
    named({ 'rows.csv': 'soil,petal length,@note\nclay,2,=cmd|x\n"sand, wet",-1000,\n' }),
  );
  assert.equal(
    predictionsToCsv(answers[0]),
    "soil,petal length,'@note,output_label,output_probability: small,output_probability: large\r\n" +
      "clay,2,'=cmd|x,small,0.5,0.5\r\n" +
      '"sand, wet",-1000,,small,1,0\r\n',
  );
});
