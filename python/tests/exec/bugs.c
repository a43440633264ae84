// Compiles a kernel through hiprtc whose body is the argument, and runs it on a new allocation and on a cleared one.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

// Triton's copy of the headers lacks hiprtc.h.
typedef struct Program *hiprtcProgram;
int hiprtcCreateProgram(hiprtcProgram *, const char *, const char *, int, const char **, const char **);
int hiprtcCompileProgram(hiprtcProgram, int, const char **);
int hiprtcGetCodeSize(hiprtcProgram, size_t *);
int hiprtcGetCode(hiprtcProgram, char *);

int main(int count, char **words) {
  char source[1000];
  snprintf(source, sizeof source, "extern \"C\" __global__ void k(int *out, int *fresh) {\n  int t = threadIdx.x;\n  %s\n}", words[1]);
  hiprtcProgram program;
  size_t size;
  hiprtcCreateProgram(&program, source, "bugs.hip", 0, NULL, NULL);
  if (hiprtcCompileProgram(program, 0, NULL)) return 1;
  hiprtcGetCodeSize(program, &size);
  char *code = malloc(size);
  hiprtcGetCode(program, code);

  hipModule_t module;
  hipFunction_t kernel;
  void *out, *fresh, *arguments[] = {&out, &fresh};
  hipModuleLoadData(&module, code);
  hipModuleGetFunction(&kernel, module, "k");
  hipMalloc(&out, 1024);
  hipMalloc(&fresh, 1024);
  hipMemset(out, 0, 1024);
  hipModuleLaunchKernel(kernel, 2, 1, 1, 128, 1, 1, 0, NULL, arguments, NULL);
  hipDeviceSynchronize();
  return 0;
}
