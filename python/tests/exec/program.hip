// A whole program, as clang builds it: <<<>>>, registered variables, and the services of ROCm's device library.
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>

struct Node { Node *next; int value; };
__constant__ int base;
__device__ Node *lists[4];
__device__ int sum;

__global__ void build(int length) {
  for (int index = 0; index < length; index++) {
    Node *node = (Node *)malloc(sizeof(Node));
    *node = {lists[threadIdx.x], base + index};
    lists[threadIdx.x] = node;
  }
}

template <int Factor> __global__ void consume() {
  for (Node *node = lists[threadIdx.x], *next; node; node = next) {
    atomicAdd(&sum, Factor * node->value);
    next = node->next;
    free(node);
  }
  if (threadIdx.x == 1) printf("%s has a format that is longer than one packet: %5.2f %lld\n", "lane 1", 2.5, -3LL);
}

__global__ void insist(int n) { assert(n == 1); }

int main(int count, char **) {
  int ten = 10, result = 0;
  hipMemcpyToSymbol(HIP_SYMBOL(base), &ten, sizeof ten);
  build<<<1, 4>>>(3);
  consume<2><<<1, 4>>>();
  hipMemcpyFromSymbol(&result, HIP_SYMBOL(sum), sizeof result);
  insist<<<1, 1>>>(count);
  std::printf("sum %d, %s\n", result, hipGetErrorName(hipDeviceSynchronize()));
}
