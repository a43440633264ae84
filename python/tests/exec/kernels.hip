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
#ifdef __gfx1250__
extern "C" __global__ void rank(int *x) {
  x[blockIdx.x] = 10 * __builtin_amdgcn_cluster_id_x() + __builtin_amdgcn_cluster_workgroup_id_x();
}
#endif
#if !__HIP_NO_IMAGE_SUPPORT
extern "C" __global__ void sample(float *out, hipTextureObject_t plane, hipTextureObject_t line, hipSurfaceObject_t surface) {
  out[0] = tex2D<float>(plane, 2.0f, 1.5f);
  out[1] = tex2D<float>(plane, 9.5f, 0.5f);
  out[2] = tex1Dfetch<float>(line, 1);
  surf2Dwrite(-1.0f, surface, 4, 0);
}
#endif
