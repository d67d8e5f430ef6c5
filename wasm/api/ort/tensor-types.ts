// The types of onnxruntime's tensors, under its names, so that code written for it compiles.
import type { ElementType as AnyElementType } from '../types.ts';
import type { Tensor } from './tensor.ts';

/** A class of the DOM, or the fallback in a project that does not have the DOM's types. */
export type GlobalType<Name extends string, Fallback = unknown> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : Fallback;

export interface Pixels {
  width: number;
  height: number;
  /** RGBA bytes. */
  data: ArrayLike<number>;
}

export interface TypedTensor<Type extends Tensor.Type> {
  readonly type: Type;
  dims: readonly number[];
  readonly size: number;
  readonly data: Tensor.DataTypeMap[Type];
  readonly location: Tensor.DataLocation;
  readonly texture: Tensor.TextureType;
  readonly gpuBuffer: Tensor.GpuBufferType;
  readonly mlTensor: Tensor.MLTensorType;
  /** Downloads the data of a tensor that was made from a GPU's memory. */
  getData(releaseData?: boolean): Promise<Tensor.DataTypeMap[Type]>;
  /** Shares the data. */
  reshape(dims: readonly number[]): TypedTensor<Type>;
  toImageData(options?: TensorToImageDataOptions): GlobalType<'ImageData', Pixels>;
  toDataURL(options?: TensorToDataUrlOptions): string;
  dispose(): void;
}

export type ConversionUtils = Pick<Tensor, 'toImageData' | 'toDataURL'>;
export type NonTensorType = never;
export type OnnxValue = Tensor;
export type OnnxValueDataLocation = Tensor.DataLocation;

export type ImageFormat = 'RGB' | 'RGBA' | 'BGR' | 'RBG';
export type ImageTensorLayout = 'NHWC' | 'NCHW';
type PerChannel = number | [number, number, number] | [number, number, number, number];

export interface OptionsFormat {
  format?: ImageFormat;
}
export interface OptionsTensorFormat {
  tensorFormat?: ImageFormat;
}
export interface OptionsTensorDataType {
  dataType?: 'float32' | 'uint8';
}
export interface OptionsTensorLayout {
  tensorLayout?: ImageTensorLayout;
}
export interface OptionsDimensions {
  height?: number;
  width?: number;
}
/** As in onnxruntime, these crop or pad and do not scale. */
export interface OptionResizedDimensions {
  resizedHeight?: number;
  resizedWidth?: number;
}
export interface OptionsNormalizationParameters {
  /** An element is `(byte + bias) / mean`. Lists are in the order red, green, blue, alpha. */
  norm?: { bias?: PerChannel; mean?: PerChannel };
}

export type TensorFromImageDataOptions = OptionResizedDimensions &
  OptionsTensorFormat &
  OptionsTensorLayout &
  OptionsTensorDataType &
  OptionsNormalizationParameters;
export type TensorFromImageElementOptions = TensorFromImageDataOptions;
export type TensorFromImageBitmapOptions = TensorFromImageDataOptions;
export type TensorFromUrlOptions = TensorFromImageDataOptions & OptionsDimensions;
export type TensorToImageDataOptions = OptionsTensorLayout & OptionsFormat & OptionsNormalizationParameters;
export type TensorToDataUrlOptions = TensorToImageDataOptions;

export interface DeviceResource<Type extends Tensor.Type> {
  download?(): Promise<Tensor.DataTypeMap[Type]>;
  dispose?(): void;
}
export type TensorFromTextureOptions<Type extends Tensor.TextureDataTypes> = DeviceResource<Type> &
  Required<OptionsDimensions> &
  OptionsFormat;
interface DeviceTensorOptions<Type extends Tensor.Type> extends DeviceResource<Type> {
  dims: readonly number[];
  dataType?: Type;
}
export type TensorFromGpuBufferOptions<Type extends Tensor.GpuBufferDataTypes> = DeviceTensorOptions<Type>;
export type TensorFromMLTensorOptions<Type extends Tensor.MLTensorDataTypes> = DeviceTensorOptions<Type>;

interface Placed<Location, Type> {
  readonly location: Location;
  readonly type: Type;
  readonly dims: readonly number[];
}
export type CpuPinnedConstructorParameters<Type extends Tensor.CpuPinnedDataTypes = Tensor.CpuPinnedDataTypes> = Placed<
  'cpu-pinned',
  Type
> & { readonly data: Tensor.DataTypeMap[Type] };
export type TextureConstructorParameters<Type extends Tensor.TextureDataTypes = Tensor.TextureDataTypes> = Placed<
  'texture',
  Type
> &
  DeviceResource<Type> & { readonly texture: Tensor.TextureType };
export type GpuBufferConstructorParameters<Type extends Tensor.GpuBufferDataTypes = Tensor.GpuBufferDataTypes> = Placed<
  'gpu-buffer',
  Type
> &
  DeviceResource<Type> & { readonly gpuBuffer: Tensor.GpuBufferType };
export type MLTensorConstructorParameters<Type extends Tensor.MLTensorDataTypes = Tensor.MLTensorDataTypes> = Placed<
  'ml-tensor',
  Type
> &
  DeviceResource<Type> & { readonly mlTensor: Tensor.MLTensorType };

export type ImageSource = Pixels | GlobalType<'HTMLImageElement', never> | GlobalType<'ImageBitmap', never> | string;

export interface TensorFactory {
  /** A float32 batch of one. A string is the picture's URL. */
  fromImage(image: ImageSource, options?: TensorFromUrlOptions): Promise<TypedTensor<'float32'> | TypedTensor<'uint8'>>;
  fromPinnedBuffer<Type extends Tensor.CpuPinnedDataTypes>(
    type: Type,
    buffer: Tensor.DataTypeMap[Type],
    dims?: readonly number[],
  ): TypedTensor<Type>;
  fromTexture<Type extends Tensor.TextureDataTypes = 'float32'>(
    texture: Tensor.TextureType,
    options: TensorFromTextureOptions<Type>,
  ): TypedTensor<Type>;
  fromGpuBuffer<Type extends Tensor.GpuBufferDataTypes>(
    buffer: Tensor.GpuBufferType,
    options: TensorFromGpuBufferOptions<Type>,
  ): TypedTensor<Type>;
  fromMLTensor<Type extends Tensor.MLTensorDataTypes>(
    tensor: Tensor.MLTensorType,
    options: TensorFromMLTensorOptions<Type>,
  ): TypedTensor<Type>;
}

type Dims = readonly number[];
type AnyData = ArrayBufferView | readonly (number | bigint | boolean | string)[];

export interface TensorConstructor extends TensorFactory {
  readonly prototype: Tensor;
  new <Type extends Tensor.Type>(type: Type, data: AnyData, dims?: Dims): TypedTensor<Type>;
  new (data: Float32Array, dims?: Dims): TypedTensor<'float32'>;
  new (data: Float64Array, dims?: Dims): TypedTensor<'float64'>;
  new (data: Int8Array, dims?: Dims): TypedTensor<'int8'>;
  new (data: Int16Array, dims?: Dims): TypedTensor<'int16'>;
  new (data: Int32Array, dims?: Dims): TypedTensor<'int32'>;
  new (data: BigInt64Array, dims?: Dims): TypedTensor<'int64'>;
  new (data: Uint8Array | Uint8ClampedArray, dims?: Dims): TypedTensor<'uint8'>;
  new (data: Uint16Array, dims?: Dims): TypedTensor<'uint16'>;
  new (data: Uint32Array, dims?: Dims): TypedTensor<'uint32'>;
  new (data: BigUint64Array, dims?: Dims): TypedTensor<'uint64'>;
  new (data: readonly string[], dims?: Dims): TypedTensor<'string'>;
  new (data: readonly boolean[], dims?: Dims): TypedTensor<'bool'>;
  /** Also takes the types that onnxruntime lacks, such as bfloat16. */
  new (type: AnyElementType, data: AnyData, dims?: Dims): Tensor;
  new (data: AnyData, dims?: Dims): Tensor;
}
