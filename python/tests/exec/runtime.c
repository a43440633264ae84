// Calls of the HIP runtime, against ROCm's own header. The argument names the part to run.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  do { \
    if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1); \
  } while (0)
#define HIP(call) CHECK((call) == hipSuccess)

hipError_t hipExtModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, size_t,
                                    hipStream_t, void **, void **, hipEvent_t, hipEvent_t, unsigned);

static hipModule_t module;

static hipFunction_t kernel(const char *name) {
  hipFunction_t function;
  HIP(hipModuleGetFunction(&function, module, name));
  return function;
}

static hipError_t add(int *x, unsigned count, int step, hipStream_t stream) {
  void *arguments[] = {&x, &step};
  return hipModuleLaunchKernel(kernel("add"), 1, 1, 1, count, 1, 1, 0, stream, arguments, NULL);
}

static int *zeros(size_t count) {
  int *x;
  HIP(hipMalloc((void **)&x, count * sizeof(int)));
  HIP(hipMemset(x, 0, count * sizeof(int)));
  return x;
}

static int fetch(const int *x) {
  int value;
  HIP(hipMemcpy(&value, x, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

static void device(void) {
  hipDeviceProp_t properties;
  int lanes, lds, blocks, grid, size;
  HIP(hipGetDeviceProperties(&properties, 0));
  HIP(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  HIP(hipDeviceGetAttribute(&lds, hipDeviceAttributeMaxSharedMemoryPerBlock, 0));
  CHECK(lanes == properties.warpSize && lds == properties.sharedMemPerBlock && properties.arch.hasDoubles);
  HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel("add"), 256, 0));
  CHECK(blocks * 256 == properties.maxThreadsPerMultiProcessor);
  HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel("add"), 64, lds / 2));
  HIP(hipModuleOccupancyMaxPotentialBlockSize(&grid, &size, kernel("add"), 0, 512));
  CHECK(blocks == 2 && size == 512 && grid == 4 * properties.multiProcessorCount);
  printf("%s has %d lanes\n", properties.gcnArchName, lanes);
}

static void errors(void) {
  void *memory;
  hipFunction_t function;
  hipModule_t other;
  hipIpcMemHandle_t handle;
  CHECK(hipSetDevice(1) == hipErrorInvalidDevice);
  HIP(hipSetDevice(0));
  CHECK(hipPeekAtLastError() == hipErrorInvalidDevice && hipGetLastError() == hipErrorInvalidDevice);
  HIP(hipGetLastError());
  CHECK(hipMalloc(&memory, (size_t)1 << 50) == hipErrorOutOfMemory && hipMalloc(NULL, 4) == hipErrorInvalidValue);
  CHECK(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  CHECK(hipModuleLoadData(&other, "text") == hipErrorInvalidImage);
  CHECK(hipModuleLoad(&other, "absent") == hipErrorFileNotFound);
  CHECK(hipStreamSynchronize((hipStream_t)&memory) == hipErrorInvalidHandle);
  CHECK(add(NULL, 2048, 0, NULL) == hipErrorInvalidValue);
  CHECK(!strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady"));
  for (int time = 0; time < 2; time++) CHECK(hipIpcGetMemHandle(&handle, NULL) == hipErrorNotSupported);
}

static void memory(void) {
  int *pinned, *managed, *variable, own[3] = {1, 2, 3}, rows[2][3] = {{1, 2, 3}, {4, 5, 6}}, back[2][2];
  size_t size, pitch;
  char *pitched;
  hipPointerAttribute_t attributes;
  HIP(hipHostMalloc((void **)&pinned, 8, 0));
  HIP(hipMallocManaged((void **)&managed, 8, hipMemAttachGlobal));
  HIP(hipHostRegister(own + 1, 8, 0));
  pinned[1] = managed[1] = 2;
  int *each[] = {pinned, managed, own + 1};
  for (int index = 0; index < 3; index++) HIP(add(each[index], 2, 10, NULL));
  HIP(hipDeviceSynchronize());
  CHECK(pinned[1] == 12 && managed[1] == 12 && own[0] == 1 && own[2] == 13);
  HIP(hipPointerGetAttributes(&attributes, managed + 1));
  CHECK(attributes.isManaged && attributes.hostPointer == managed + 1);
  HIP(hipHostUnregister(own + 1));
  HIP(hipHostFree(pinned));
  HIP(hipFree(managed));

  HIP(hipMallocPitch((void **)&pitched, &pitch, sizeof rows[0], 2));
  HIP(hipMemcpy2D(pitched, pitch, rows, sizeof rows[0], sizeof rows[0], 2, hipMemcpyHostToDevice));
  HIP(hipMemset2D(pitched + 8, pitch, 0, 4, 2));
  HIP(hipMemcpy2D(back, sizeof back[0], pitched + 4, pitch, sizeof back[0], 2, hipMemcpyDefault));
  CHECK(back[0][0] == 2 && back[1][0] == 5 && back[1][1] == 0);
  HIP(hipFree(pitched));

  HIP(hipModuleLaunchKernel(kernel("count"), 2, 1, 1, 3, 1, 1, 0, NULL, NULL, NULL));
  HIP(hipModuleGetGlobal((void **)&variable, &size, module, "total"));
  CHECK(size == 4 && fetch(variable) == 13);
}

static void launches(void) {
  int *x = zeros(100);
  struct { int *x; int step; } packed = {x, 3};
  size_t size = sizeof packed;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  hipEvent_t start, end;
  float time;
  HIP(hipEventCreate(&start));
  HIP(hipEventCreate(&end));
  HIP(hipExtModuleLaunchKernel(kernel("add"), 70, 1, 1, 100, 1, 1, 0, NULL, NULL, extra, start, end, 0));
  HIP(hipEventElapsedTime(&time, start, end));
  CHECK(time > 0 && fetch(x + 69) == 3 && fetch(x + 70) == 0);

  void *arguments[] = {&x};
  HIP(hipModuleLaunchCooperativeKernel(kernel("reverse"), 100, 1, 1, 1, 1, 1, 0, NULL, arguments));
  CHECK(fetch(x + 29) == 0 && fetch(x + 30) == 3);
  CHECK(hipModuleLaunchCooperativeKernel(kernel("reverse"), 9999, 1, 1, 1, 1, 1, 0, NULL, arguments) ==
        hipErrorCooperativeLaunchTooLarge);

  int *total;
  HIP(hipExtModuleLaunchKernel(kernel("count"), 70, 5, 1, 64, 2, 1, 0, NULL, NULL, NULL, NULL, NULL, 0));
  HIP(hipModuleGetGlobal((void **)&total, NULL, module, "total"));
  CHECK(fetch(total) == 7 + 70 * 5);
}

static void clusters(void) {
  int *x = zeros(12);
  void *arguments[] = {&x};
  // The header has no name for this attribute yet.
  hipLaunchAttribute size = {.id = 4};
  memcpy(size.val.pad, (int[]){4, 1, 1}, 3 * sizeof(int));
  HIP_LAUNCH_CONFIG config = {12, 1, 1, 32, 1, 1, 0, NULL, &size, 1};
  HIP(hipDrvLaunchKernelEx(&config, kernel("rank"), arguments, NULL));
  for (int group = 0; group < 12; group++) CHECK(fetch(x + group) == 10 * (group / 4) + group % 4);
  config.gridDimX = 10;
  CHECK(hipDrvLaunchKernelEx(&config, kernel("rank"), arguments, NULL) == hipErrorInvalidValue);
}

static void textures(void) {
  float texels[2][3] = {{1, 2, 3}, {4, 5, 6}}, *out;
  unsigned char bytes[2] = {0, 255};
  hipChannelFormatDesc single = hipCreateChannelDesc(32, 0, 0, 0, hipChannelFormatKindFloat);
  hipResourceDesc array = {hipResourceTypeArray};
  hipResourceDesc linear = {hipResourceTypeLinear, .res.linear = {zeros(1), {8, 0, 0, 0, hipChannelFormatKindUnsigned}, 2}};
  hipTextureDesc blended = {{hipAddressModeClamp, hipAddressModeClamp}, hipFilterModeLinear};
  hipTextureDesc normalised = {.readMode = hipReadModeNormalizedFloat};
  hipTextureObject_t plane, line;
  hipSurfaceObject_t surface;
  HIP(hipHostMalloc((void **)&out, 3 * sizeof *out, 0));
  HIP(hipMallocArray(&array.res.array.array, &single, 3, 2, hipArraySurfaceLoadStore));
  HIP(hipMemcpy2DToArray(array.res.array.array, 0, 0, texels, 12, 12, 2, hipMemcpyHostToDevice));
  HIP(hipMemcpy(linear.res.linear.devPtr, bytes, 2, hipMemcpyHostToDevice));
  HIP(hipCreateTextureObject(&plane, &array, &blended, NULL));
  HIP(hipCreateTextureObject(&line, &linear, &normalised, NULL));
  HIP(hipCreateSurfaceObject(&surface, &array));
  void *arguments[] = {&out, &plane, &line, &surface};
  HIP(hipModuleLaunchKernel(kernel("sample"), 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
  HIP(hipMemcpy2DFromArray(texels, 12, array.res.array.array, 0, 0, 12, 2, hipMemcpyDeviceToHost));
  CHECK(out[0] == 5.5f && out[1] == 3 && out[2] == 1 && texels[0][1] == -1);
  HIP(hipDestroyTextureObject(plane));
  HIP(hipDestroySurfaceObject(surface));
  HIP(hipFreeArray(array.res.array.array));
}

static void twice(void *x) { *(int *)x *= 2; }

static void graphs(void) {
  int *x;
  size_t nodes;
  hipStream_t first, second;
  hipEvent_t event;
  hipGraph_t graph;
  hipGraphExec_t ready;
  HIP(hipHostMalloc((void **)&x, 4, 0));
  HIP(hipStreamCreate(&first));
  HIP(hipStreamCreate(&second));
  HIP(hipEventCreate(&event));
  *x = 0;
  for (int joins = 0; joins < 2; joins++) {
    HIP(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    HIP(add(x, 1, 1, first));
    HIP(hipEventRecord(event, first));
    HIP(hipStreamWaitEvent(second, event, 0));
    HIP(hipLaunchHostFunc(second, twice, x));
    HIP(add(x, 1, 5, second));
    HIP(hipEventRecord(event, second));
    if (joins) HIP(hipStreamWaitEvent(first, event, 0));
    CHECK(hipStreamEndCapture(first, &graph) == (joins ? hipSuccess : hipErrorStreamCaptureUnjoined));
  }
  HIP(hipGraphGetNodes(graph, NULL, &nodes));
  HIP(hipGraphInstantiate(&ready, graph, NULL, NULL, 0));
  HIP(hipGraphDestroy(graph));
  CHECK(nodes == 3 && *x == 0);
  for (int time = 0; time < 2; time++) HIP(hipGraphLaunch(ready, first));
  HIP(hipStreamSynchronize(first));
  CHECK(*x == 21);

  HIP(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  CHECK(hipStreamSynchronize(first) == hipErrorStreamCaptureUnsupported);
  CHECK(hipStreamEndCapture(first, &graph) == hipErrorStreamCaptureInvalidated);
}

static void *work(void *shared) {
  for (int time = 0; time < 50; time++) {
    HIP(hipFree(zeros(16)));
    HIP(add(shared, 1, 1, hipStreamPerThread));
  }
  return NULL;
}

static void threads(void) {
  int *x = zeros(1);
  pthread_t all[4];
  for (int index = 0; index < 4; index++) pthread_create(&all[index], NULL, work, x);
  for (int index = 0; index < 4; index++) pthread_join(all[index], NULL);
  CHECK(fetch(x) == 200);
}

static void printing(void) {
  for (int n = 1; n >= 0; n--) {
    void *arguments[] = {&n};
    printf("host says %d\n", n);
    HIP(hipModuleLaunchKernel(kernel("greet"), 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    CHECK(hipDeviceSynchronize() == (n ? hipSuccess : hipErrorAssert));
  }
}

static void overrun(void) {
  HIP(add(zeros(8), 9, 1, NULL));
  CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
}

static void misuse(void) {
  int *x = zeros(8), host[9];
  CHECK(hipMemcpy(host, x, sizeof host, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  HIP(hipFree(x));
  CHECK(hipFree(x) == hipErrorInvalidValue);
  HIP(add(x, 1, 1, NULL));
}

int main(int count, char **words) {
  static const struct { const char *name; void (*run)(void); } parts[] = {
      {"device", device},   {"errors", errors},     {"memory", memory},   {"launches", launches}, {"graphs", graphs},
      {"threads", threads}, {"printing", printing}, {"overrun", overrun}, {"misuse", misuse},     {"textures", textures},
      {"clusters", clusters},
  };
  HIP(hipModuleLoad(&module, "kernels.hsaco"));
  for (size_t index = 0; index < sizeof parts / sizeof *parts; index++)
    if (count == 2 && !strcmp(words[1], parts[index].name)) return parts[index].run(), puts("done") < 0;
  return 2;
}
