// The data that the readers give and take.
import type { Model, Value } from 'onnxlens';
import type { NamedFile, PictureLayout } from 'onnxlens/inspect';
import type { ModelFiles } from './opening/model-files.ts';

/** A model, and the files that say how to feed it and read it. */
export interface OpenedModel {
  model: Model;
  files: ModelFiles;
}

/** A path, a URL, a Blob or a named file. */
export type FileSource = string | URL | Blob | NamedFile;

export interface Text {
  text: string;
  /** A second text, as for a question and its context. */
  pair?: string;
}

/** `input` names the input that it is for, where the model has several that could take it. */
export type SampleItem = FileSource | ((Text | { file: FileSource }) & { input?: string });

/** RGBA bytes, as in `ImageData`. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8ClampedArray<ArrayBuffer>;
}

export interface PictureOptions {
  /** `fit` keeps the proportions and gives the tensor the picture's shape; the others fill a tensor of a set size. */
  resize: 'crop' | 'stretch' | 'pad' | 'fit';
  filter: 'nearest' | 'bilinear' | 'bicubic' | 'lanczos';
  layout: PictureLayout;
  order: 'rgb' | 'bgr';
  /** What shows through transparent pixels. */
  background: 'white' | 'black';
  /** What a full byte becomes before the mean is taken off. */
  peak: number;
  /** For each channel of the tensor, in the units of `peak`. One number stands for all. */
  mean: number[];
  deviation: number[];
  /** Where the model leaves them open. */
  width: number;
  height: number;
  /** The share of the resized picture's side that the tensor takes from its centre. */
  cropShare: number;
  /** For `fit`. With neither, the picture keeps its size. */
  shortestEdge?: number;
  longestEdge?: number;
  /** The grey around a padded picture, from 0 to 255. */
  padLevel: number;
}

/** Where the whole picture lies in the tensor, in the tensor's pixels. A cropped picture overhangs it. */
export interface Placement {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface PreparedPicture {
  name: string;
  original: Pixels;
  /** What the model sees, before its levels are scaled. */
  seen: Pixels;
  placement: Placement;
}

/** One channel, from -1 to 1. */
export interface Sound {
  samples: Float32Array<ArrayBuffer>;
  rate: number;
}

export interface Token {
  id: number;
  /** As the vocabulary spells it. */
  token: string;
  /** 0 in the first text and 1 in its pair; null for a token that the tokenizer adds, or padding. */
  part: 0 | 1 | null;
  isPadding: boolean;
}

export interface Vocabulary {
  size: number;
  maskId?: number;
  decode(ids: number[]): string;
}

export interface Table {
  /** Undefined if the file has none. */
  header?: string[];
  rows: string[][];
}

export interface TableOptions {
  /** The columns to feed, in the order of the model's inputs. */
  columns?: readonly string[];
  /** The decimal mark, where the file leaves it in doubt. */
  decimal?: '.' | ',';
}

/** How a sound is cut up for a model that hears it a window at a time. */
export interface Windows {
  input: string;
  /** New samples in each window, and the earlier ones that come before them. */
  step: number;
  context: number;
  /** The output that feeds each state input in the next window. */
  states: Record<string, string>;
}

/** Values for some inputs, and what they were made from. */
export interface Reading {
  feeds: Record<string, Value>;
  /** What was assumed, left out or filled in. */
  notes: string[];
  text?: { texts: Text[]; tokens: Token[][]; vocabulary: Vocabulary };
  pictures?: { input: string; options: PictureOptions; items: PreparedPicture[] };
  sound?: Sound & { windows?: Windows };
  table?: Table;
}

/** A value for every input. */
export interface Sample extends Reading {
  /** The inputs that nothing was given for. */
  generated: string[];
}

export interface SampleOptions extends TableOptions {
  /** Values for some inputs, which take the place of any that are read. */
  values?: Record<string, Value>;
  /** Sizes of the dimensions that are not numbers. */
  dims?: Record<string, number>;
  /** In place of what the model's files say. */
  picture?: Partial<PictureOptions>;
}
