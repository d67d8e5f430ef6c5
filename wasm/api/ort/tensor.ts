// onnxruntime's Tensor. Callers copy tensors with Object.assign and structuredClone and put them in proxies, so all of
// a tensor's state is in ordinary properties, under the names that onnxruntime gives them.
import { checkChoice, checkInteger, checkList } from '../checks.ts';
import { checkElementType, elementCount } from '../elements.ts';
import { invalidInput, OnnxLensError } from '../errors.ts';
import type { ElementType as AnyElementType, TensorData } from '../types.ts';
import { dataUrlOf, imageDataOf, tensorOfImage } from './images.ts';
import { forgetOutput } from './outputs.ts';
import { tensorOf } from './tensor-data.ts';
import type {
  DeviceResource,
  GlobalType,
  ImageSource,
  TensorConstructor,
  TensorFromGpuBufferOptions,
  TensorFromTextureOptions,
  TensorFromUrlOptions,
  TensorToImageDataOptions,
  TypedTensor,
} from './tensor-types.ts';

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `Tensor.Type` */
export declare namespace Tensor {
  interface DataTypeMap {
    float16: Uint16Array;
    float32: Float32Array;
    float64: Float64Array;
    int4: Int8Array;
    int8: Int8Array;
    int16: Int16Array;
    int32: Int32Array;
    int64: BigInt64Array;
    uint4: Uint8Array;
    uint8: Uint8Array;
    uint16: Uint16Array;
    uint32: Uint32Array;
    uint64: BigUint64Array;
    bool: Uint8Array;
    string: string[];
  }
  type Type = keyof DataTypeMap;
  type DataType = DataTypeMap[Type];
  type ElementTypeMap = { [Name in Type]: Name extends 'bool' ? boolean : DataTypeMap[Name][number] };
  type ElementType = ElementTypeMap[Type];
  type DataLocation = 'none' | 'cpu' | 'cpu-pinned' | 'texture' | 'gpu-buffer' | 'ml-tensor';
  type CpuPinnedDataTypes = Exclude<Type, 'string'>;
  type TextureType = GlobalType<'WebGLTexture'>;
  type TextureDataTypes = 'float32';
  type GpuBufferType = GlobalType<'GPUBuffer', { size: number; mapState: 'unmapped' | 'pending' | 'mapped' }>;
  type GpuBufferDataTypes = 'float16' | 'float32' | 'int32' | 'int64' | 'uint8' | 'uint32' | 'bool';
  type MLTensorType = GlobalType<'MLTensor', { destroy(): void }>;
  type MLTensorDataTypes = Exclude<Type, 'float64' | 'int16' | 'uint16' | 'string'>;
}

/** For each location outside the CPU, the property that holds the caller's object. */
const deviceHandles = { texture: 'texture', 'gpu-buffer': 'gpuBuffer', 'ml-tensor': 'mlTensor' } as const;
type DeviceHandle = (typeof deviceHandles)[keyof typeof deviceHandles];
type Placement = { location: string; type: unknown; dims: unknown; data?: unknown } & Device;
type Device = Partial<Record<DeviceHandle, unknown>> & DeviceResource<Tensor.Type>;
type DeviceOptions = TensorFromGpuBufferOptions<Tensor.GpuBufferDataTypes>;

const disposed = () => new OnnxLensError('disposed', 'this tensor has been disposed of');

/** Up to version 1.15 `data` was an own, enumerable property, and transformers.js 2 copies it as one. */
const dataProperty: PropertyDescriptor & ThisType<OrtTensor> = {
  get() {
    const data = this.cpuData;
    if (data) return data;
    if (this.dataLocation === 'none') throw disposed();
    throw invalidInput(`this tensor's data is in a ${this.dataLocation}; call getData() first to download it`);
  },
  set(data: TensorData) {
    this.cpuData = data;
  },
  enumerable: true,
  configurable: true,
};

/** Keeps a `data` that would throw out of the way of code that copies or prints the tensor. */
function listData(tensor: OrtTensor, enumerable: boolean): void {
  Object.defineProperty(tensor, 'data', { ...dataProperty, enumerable });
}

/** @internal */
export class OrtTensor {
  declare cpuData: TensorData | undefined;
  declare dataLocation: Tensor.DataLocation;
  declare type: AnyElementType;
  declare dims: readonly number[];
  declare size: number;
  declare data: TensorData;
  declare device?: Device;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    const placement = typeof first === 'object' && first && 'location' in first ? (first as Placement) : undefined;
    if (placement && placement.location !== 'cpu-pinned') {
      const locations = Object.keys(deviceHandles) as Tensor.DataLocation[];
      this.dataLocation = checkChoice("a Tensor's location", placement.location, locations);
      this.type = checkElementType("a Tensor's type", placement.type);
      this.dims = checkList('Tensor: dims', placement.dims, checkInteger);
      this.device = placement;
    } else {
      const { type, dims, data } = placement
        ? tensorOf(placement.type, placement.data, placement.dims)
        : typeof first === 'string'
          ? tensorOf(first, second, third)
          : tensorOf(undefined, first, second);
      this.cpuData = data;
      this.dataLocation = placement ? 'cpu-pinned' : 'cpu';
      this.type = type;
      this.dims = dims;
    }
    this.size = elementCount(this.dims);
    if (this.device) listData(this, false);
    else Object.defineProperty(this, 'data', dataProperty);
  }

  /** A tensor of an engine's output, which needs no checks. The caller defines its `cpuData`. */
  static ofOutput(type: string, dims: readonly number[], cpuData: PropertyDescriptor): OrtTensor {
    const made = Object.defineProperty(Object.create(OrtTensor.prototype) as OrtTensor, 'cpuData', cpuData);
    made.dataLocation = 'cpu';
    made.type = type as AnyElementType;
    made.dims = dims;
    made.size = elementCount(dims);
    return Object.defineProperty(made, 'data', dataProperty);
  }

  static async fromImage(image: ImageSource, options?: TensorFromUrlOptions): Promise<OrtTensor> {
    const { type, data, dims } = await tensorOfImage(image, options);
    return new OrtTensor(type, data, dims);
  }

  static fromPinnedBuffer(type: string, data: TensorData, dims?: readonly number[]): OrtTensor {
    return new OrtTensor({ location: 'cpu-pinned', type, data, dims });
  }

  static fromTexture(texture: unknown, options: TensorFromTextureOptions<'float32'>): OrtTensor {
    const dims = [1, options.height, options.width, 4];
    return new OrtTensor({ ...options, location: 'texture', type: 'float32', dims, texture });
  }

  static fromGpuBuffer(gpuBuffer: unknown, options: DeviceOptions): OrtTensor {
    return new OrtTensor({ ...options, location: 'gpu-buffer', type: options.dataType ?? 'float32', gpuBuffer });
  }

  static fromMLTensor(mlTensor: unknown, options: DeviceOptions): OrtTensor {
    return new OrtTensor({ ...options, location: 'ml-tensor', type: options.dataType ?? 'float32', mlTensor });
  }

  get location(): Tensor.DataLocation {
    return this.dataLocation;
  }

  get texture(): unknown {
    return handleOf(this, 'texture');
  }

  get gpuBuffer(): unknown {
    return handleOf(this, 'gpuBuffer');
  }

  get mlTensor(): unknown {
    return handleOf(this, 'mlTensor');
  }

  async getData(releaseData = false): Promise<TensorData> {
    if (!(this.dataLocation in deviceHandles)) return this.data;
    if (!this.device?.download) throw invalidInput('this tensor was made without a download function');
    this.cpuData = await this.device.download();
    this.dataLocation = 'cpu';
    listData(this, true);
    if (releaseData) releaseDevice(this);
    return this.data;
  }

  reshape(dims: readonly number[]): OrtTensor {
    if (this.dataLocation === 'cpu-pinned') return OrtTensor.fromPinnedBuffer(this.type, this.data, dims);
    if (!(this.dataLocation in deviceHandles)) return new OrtTensor(this.type, this.data, dims);
    if (this.device?.download ?? this.device?.dispose)
      throw invalidInput('a tensor that owns memory on a GPU cannot be reshaped');
    return new OrtTensor({ ...this.device, dims });
  }

  toImageData(options?: TensorToImageDataOptions): ImageData {
    return imageDataOf(this, options);
  }

  toDataURL(options?: TensorToImageDataOptions): string {
    return dataUrlOf(this, options);
  }

  dispose(): void {
    forgetOutput(this);
    releaseDevice(this);
    this.cpuData = undefined;
    this.dataLocation = 'none';
    listData(this, false);
  }
}

function handleOf(tensor: OrtTensor, name: DeviceHandle): unknown {
  if (tensor.dataLocation === 'none') throw disposed();
  const handle = tensor.device?.[name];
  if (handle) return handle;
  throw new OnnxLensError('unsupported', `this tensor has no ${name}: its location is ${tensor.dataLocation}`);
}

function releaseDevice(tensor: OrtTensor): void {
  if (!tensor.device) return;
  tensor.device.dispose?.();
  tensor.device = undefined;
}

export type Tensor = TypedTensor<Tensor.Type>;
export const Tensor = /* @__PURE__ */ Object.defineProperty(OrtTensor, 'name', {
  value: 'Tensor',
}) as unknown as TensorConstructor;
