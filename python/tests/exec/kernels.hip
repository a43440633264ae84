// The kernels that runtime.c loads.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

__device__ int total = 7;

extern "C" __global__ void add(int *x, int step) { x[blockIdx.x * blockDim.x + threadIdx.x] += step; }
extern "C" __global__ void count() { atomicAdd(&total, 1); }
extern "C" __global__ void greet(int n) {
  printf("device says %d\n", n);
  assert(n > 0);
}
extern "C" __global__ void reverse(int *x) {
  int own = x[blockIdx.x];
  cooperative_groups::this_grid().sync();
  x[gridDim.x - 1 - blockIdx.x] = own;
}
