// The runtime's interface, for host code. That code is only searched for the kernels that it instantiates, so the
// functions here need no bodies, and one that is missing does no harm.

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorMemoryAllocation = 2,
  hipErrorNotInitialized = 3,
  hipErrorDeinitialized = 4,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidSymbol = 13,
  hipErrorInvalidDevicePointer = 17,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorInsufficientDriver = 35,
  hipErrorInvalidDeviceFunction = 98,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorInvalidImage = 200,
  hipErrorInvalidContext = 201,
  hipErrorNoBinaryForGpu = 209,
  hipErrorInvalidHandle = 400,
  hipErrorInvalidResourceHandle = 400,
  hipErrorNotFound = 500,
  hipErrorNotReady = 600,
  hipErrorIllegalAddress = 700,
  hipErrorLaunchOutOfResources = 701,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorPeerAccessNotEnabled = 705,
  hipErrorAssert = 710,
  hipErrorLaunchFailure = 719,
  hipErrorCooperativeLaunchTooLarge = 720,
  hipErrorNotSupported = 801,
  hipErrorGraphExecUpdateFailure = 910,
  hipErrorUnknown = 999
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};

enum hipDataType {
  HIP_R_32F,
  HIP_R_64F,
  HIP_R_16F,
  HIP_R_8I,
  HIP_C_32F,
  HIP_C_64F,
  HIP_C_16F,
  HIP_C_8I,
  HIP_R_8U,
  HIP_C_8U,
  HIP_R_32I,
  HIP_C_32I,
  HIP_R_32U,
  HIP_C_32U,
  HIP_R_16BF,
  HIP_C_16BF,
  HIP_R_8F_E4M3 = 28,
  HIP_R_8F_E5M2,
  HIP_R_8F_E4M3_FNUZ = 1000,
  HIP_R_8F_E5M2_FNUZ
};

// No code is made from these enumerations, so their values need not be the runtime's.
enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeComputeCapabilityMajor,
  hipDeviceAttributeComputeCapabilityMinor,
  hipDeviceAttributeConcurrentKernels,
  hipDeviceAttributeCooperativeLaunch,
  hipDeviceAttributeL2CacheSize,
  hipDeviceAttributeManagedMemory,
  hipDeviceAttributeMaxBlockDimX,
  hipDeviceAttributeMaxBlockDimY,
  hipDeviceAttributeMaxBlockDimZ,
  hipDeviceAttributeMaxGridDimX,
  hipDeviceAttributeMaxGridDimY,
  hipDeviceAttributeMaxGridDimZ,
  hipDeviceAttributeMaxRegistersPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxThreadsPerMultiProcessor,
  hipDeviceAttributeMemoryBusWidth,
  hipDeviceAttributeMemoryClockRate,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeSharedMemPerBlockOptin,
  hipDeviceAttributeVirtualMemoryManagementSupported,
  hipDeviceAttributeWallClockRate,
  hipDeviceAttributeWarpSize
};
enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize, hipFuncAttributePreferredSharedMemoryCarveout };
enum hipFuncCache_t { hipFuncCachePreferNone, hipFuncCachePreferShared, hipFuncCachePreferL1, hipFuncCachePreferEqual };
enum hipLimit_t { hipLimitStackSize, hipLimitPrintfFifoSize, hipLimitMallocHeapSize };
enum hipStreamCaptureMode { hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed };
enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated
};

// A kernel may take a handle, so each has the runtime's name for what it points to.
#define HANDLE(name, Target) \
  struct Target;             \
  typedef Target *name;
HANDLE(hipStream_t, ihipStream_t)
HANDLE(hipEvent_t, ihipEvent_t)
HANDLE(hipCtx_t, ihipCtx_t)
HANDLE(hipModule_t, ihipModule_t)
HANDLE(hipFunction_t, ihipModuleSymbol_t)
HANDLE(hipMemPool_t, ihipMemPoolHandle_t)
HANDLE(hipGraph_t, ihipGraph)
HANDLE(hipGraphNode_t, hipGraphNode)
HANDLE(hipGraphExec_t, hipGraphExec)
HANDLE(hipArray_t, hipArray)
HANDLE(hipTextureObject_t, __hip_texture)
HANDLE(hipSurfaceObject_t, __hip_surface)
typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
typedef void (*hipHostFn_t)(void *);

constexpr unsigned hipStreamDefault = 0, hipStreamNonBlocking = 1;
constexpr unsigned hipEventDefault = 0, hipEventBlockingSync = 1, hipEventDisableTiming = 2;
constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
                   hipHostMallocWriteCombined = 4;
constexpr unsigned hipHostRegisterDefault = 0, hipHostRegisterPortable = 1, hipHostRegisterMapped = 2,
                   hipHostRegisterReadOnly = 8;
constexpr unsigned hipMemAttachGlobal = 1, hipMemAttachHost = 2;
extern const hipStream_t hipStreamPerThread;

struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  size_t maxSharedMemoryPerMultiProcessor, memPitch, textureAlignment;
  int maxThreadsDim[3], maxGridSize[3];
  int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock, maxThreadsPerMultiProcessor, regsPerBlock;
  int regsPerMultiprocessor, maxBlocksPerMultiProcessor, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int integrated, canMapHostMemory, computeMode, concurrentKernels, cooperativeLaunch, managedMemory, ECCEnabled;
  int pciBusID, pciDeviceID, pciDomainID, asicRevision;
};

struct hipFuncAttributes {
  size_t constSizeBytes, localSizeBytes, sharedSizeBytes;
  int binaryVersion, maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
};

struct hipExtent {
  size_t width, height, depth;
};

struct hipPitchedPtr {
  void *ptr;
  size_t pitch, xsize, ysize;
};

struct hipKernelNodeParams {
  dim3 blockDim;
  void **extra;
  void *func;
  dim3 gridDim;
  void **kernelParams;
  unsigned sharedMemBytes;
};

#define RUNTIME __attribute__((host)) hipError_t
#define ON_STREAM hipStream_t = nullptr

__attribute__((host)) const char *hipGetErrorName(hipError_t);
__attribute__((host)) const char *hipGetErrorString(hipError_t);
RUNTIME hipGetLastError();
RUNTIME hipPeekAtLastError();

RUNTIME hipInit(unsigned);
RUNTIME hipDriverGetVersion(int *);
RUNTIME hipRuntimeGetVersion(int *);
RUNTIME hipGetDevice(int *);
RUNTIME hipSetDevice(int);
RUNTIME hipGetDeviceCount(int *);
RUNTIME hipGetDeviceProperties(hipDeviceProp_t *, int);
RUNTIME hipDeviceGetAttribute(int *, hipDeviceAttribute_t, int);
RUNTIME hipDeviceSetLimit(hipLimit_t, size_t);
RUNTIME hipDeviceCanAccessPeer(int *, int, int);
RUNTIME hipDeviceEnablePeerAccess(int, unsigned);
RUNTIME hipDeviceSynchronize();
RUNTIME hipDeviceReset();

RUNTIME hipStreamCreate(hipStream_t *);
RUNTIME hipStreamCreateWithFlags(hipStream_t *, unsigned);
RUNTIME hipStreamCreateWithPriority(hipStream_t *, unsigned, int);
RUNTIME hipStreamDestroy(hipStream_t);
RUNTIME hipStreamQuery(hipStream_t);
RUNTIME hipStreamSynchronize(hipStream_t);
RUNTIME hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0);
RUNTIME hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode);
RUNTIME hipStreamEndCapture(hipStream_t, hipGraph_t *);
RUNTIME hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus *);
RUNTIME hipLaunchHostFunc(hipStream_t, hipHostFn_t, void *);
RUNTIME hipGraphLaunch(hipGraphExec_t, hipStream_t);
RUNTIME hipGraphDestroy(hipGraph_t);
RUNTIME hipGraphExecDestroy(hipGraphExec_t);

RUNTIME hipEventCreate(hipEvent_t *);
RUNTIME hipEventCreateWithFlags(hipEvent_t *, unsigned);
RUNTIME hipEventDestroy(hipEvent_t);
RUNTIME hipEventRecord(hipEvent_t, ON_STREAM);
RUNTIME hipEventQuery(hipEvent_t);
RUNTIME hipEventSynchronize(hipEvent_t);
RUNTIME hipEventElapsedTime(float *, hipEvent_t, hipEvent_t);

template <class T> RUNTIME hipMalloc(T **, size_t);
template <class T> RUNTIME hipMallocAsync(T **, size_t, hipStream_t);
template <class T> RUNTIME hipMallocManaged(T **, size_t, unsigned = hipMemAttachGlobal);
template <class T> RUNTIME hipMallocPitch(T **, size_t *, size_t, size_t);
template <class T> RUNTIME hipHostMalloc(T **, size_t, unsigned = hipHostMallocDefault);
RUNTIME hipFree(void *);
RUNTIME hipFreeAsync(void *, hipStream_t);
RUNTIME hipHostFree(void *);
RUNTIME hipHostRegister(void *, size_t, unsigned);
RUNTIME hipHostUnregister(void *);
RUNTIME hipHostGetDevicePointer(void **, void *, unsigned);
RUNTIME hipMemGetInfo(size_t *, size_t *);
RUNTIME hipMemPrefetchAsync(const void *, size_t, int, ON_STREAM);

RUNTIME hipMemset(void *, int, size_t);
RUNTIME hipMemsetAsync(void *, int, size_t, ON_STREAM);
RUNTIME hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
RUNTIME hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, ON_STREAM);
RUNTIME hipMemcpyWithStream(void *, const void *, size_t, hipMemcpyKind, hipStream_t);
RUNTIME hipMemcpyPeerAsync(void *, int, const void *, int, size_t, ON_STREAM);
RUNTIME hipMemcpy2D(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind);
RUNTIME hipMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind, ON_STREAM);
template <class T>
RUNTIME hipMemcpyToSymbol(const T &, const void *, size_t, size_t = 0, hipMemcpyKind = hipMemcpyHostToDevice);
template <class T>
RUNTIME hipMemcpyFromSymbol(void *, const T &, size_t, size_t = 0, hipMemcpyKind = hipMemcpyDeviceToHost);
template <class T> RUNTIME hipMemcpyToSymbolAsync(const T &, const void *, size_t, size_t, hipMemcpyKind, ON_STREAM);
template <class T> RUNTIME hipMemcpyFromSymbolAsync(void *, const T &, size_t, size_t, hipMemcpyKind, ON_STREAM);
template <class T> RUNTIME hipGetSymbolAddress(void **, const T &);
template <class T> RUNTIME hipGetSymbolSize(size_t *, const T &);

// A kernel that is passed to one of these has its address taken, and so is instantiated.
#define TAKES_KERNEL template <class Kernel> RUNTIME
TAKES_KERNEL hipLaunchKernel(Kernel, dim3, dim3, void **, size_t = 0, ON_STREAM);
TAKES_KERNEL hipLaunchCooperativeKernel(Kernel, dim3, dim3, void **, unsigned = 0, ON_STREAM);
TAKES_KERNEL hipFuncGetAttributes(hipFuncAttributes *, Kernel);
TAKES_KERNEL hipFuncSetAttribute(Kernel, hipFuncAttribute, int);
TAKES_KERNEL hipFuncSetCacheConfig(Kernel, hipFuncCache_t);
TAKES_KERNEL hipOccupancyMaxActiveBlocksPerMultiprocessor(int *, Kernel, int, size_t);
TAKES_KERNEL hipOccupancyMaxPotentialBlockSize(int *, int *, Kernel, size_t = 0, int = 0);

// hiprtc has no standard headers, so libraries take these from the runtime's own namespace there.
namespace __hip_internal {
using std::conditional;
using std::enable_if;
using std::false_type;
using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::integral_constant;
using std::is_arithmetic;
using std::is_floating_point;
using std::is_integral;
using std::is_same;
using std::is_signed;
using std::is_standard_layout;
using std::is_trivial;
using std::size_t;
using std::true_type;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
} // namespace __hip_internal
