// A kernel template, with the host code that instantiates it. Only the device code is compiled.
#include <hip/hip_runtime.h>

#include <functional>

// Combines one element from each lane of a wave.
template <class T, class Combine> __device__ T across_wave(T value, Combine combine) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value = combine(value, __shfl_xor(value, distance));
  return value;
}

template <int power, class T> __global__ void sum_of_powers(T *total) {
  T term = 1;
  for (int i = 0; i < power; i++) term *= threadIdx.x;
  T sum = across_wave(term, std::plus<>());
  if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

void launch(int *total, hipStream_t stream) {
  sum_of_powers<1><<<1, 64, 0, stream>>>(total);
  sum_of_powers<2><<<1, 64, 0, stream>>>(total);
}
