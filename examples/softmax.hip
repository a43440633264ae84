#include <hip/hip_runtime.h>

// The softmax of each row, with one wave for a row of at most one wave's length.
extern "C" __global__ void softmax(float *rows, int length) {
  float *row = rows + blockIdx.x * length;
  const float x = threadIdx.x < length ? row[threadIdx.x] : -INFINITY;
  float most = x;
  for (int step = warpSize / 2; step > 0; step /= 2) most = fmaxf(most, __shfl_xor(most, step));
  const float power = expf(x - most);
  float sum = power;
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor(sum, step);
  if (threadIdx.x < length) row[threadIdx.x] = power / sum;
}
