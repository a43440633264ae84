#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
namespace cg = cooperative_groups;

__device__ int test_votes(int one) {
  int lane = __lane_id();
  dim3 size = blockDim;
  CHECK(lane == threadIdx.x % warpSize && size.x == 64 && gridDim.x == 1 && hipBlockDim_y == 1);
  CHECK(__ballot(lane < 3 * one) == 7 && __any(lane == one) && !__all_sync(6, lane == one));
  CHECK(__syncthreads_count(threadIdx.x % 4 == one) == 16 && __syncthreads_and(one));
  CHECK(__match_any(lane / 4 * one) == 15ull << (lane & -4));
  CHECK(__reduce_add_sync(~0ull, lane) == warpSize * (warpSize - 1) / 2);
  CHECK(__reduce_max_sync(7ull << lane / 3 * 3, lane) == min(lane / 3 * 3 + 2, warpSize - 1));
  return 0;
}

__device__ int test_shuffles(int one) {
  int lane = __lane_id();
  CHECK(__shfl(1e10 * lane, one, 8) == 1e10 * (lane / 8 * 8 + 1) && __shfl_xor(char(lane), one) == (lane ^ 1));
  CHECK(__hip_move_dpp(lane, 0xb1, 0xf, 0xf, false) == (lane ^ 1) && __hip_ds_swizzlef(lane, 0x041f) == (lane ^ 1));
  CHECK(__shfl_up(lane, one, 4) == lane - (lane % 4 != 0) && float(__shfl_down(half(lane), one, 2)) == (lane | 1));
  return 0;
}

__device__ int test_atomics(int one) {
  __shared__ unsigned count;
  __shared__ float largest;
  __shared__ half2 sum;
  count = 0, largest = 0, sum = half2(0, 0);
  __syncthreads();
  atomicInc(&count, 9);
  atomicMax(&largest, threadIdx.x);
  unsafeAtomicAdd(&sum, half2(one, 2));
  __syncthreads();
  CHECK(count == 4 && largest == 63 && sum == half2(64, 128) && atomicCAS(&largest, one, 2) == 63);
  return 0;
}

__device__ int test_groups(int one) {
  int thread = threadIdx.x;
  cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
  CHECK(tile.thread_rank() == thread % 8 && tile.meta_group_rank() == thread / 8 && tile.ballot(thread % 8 < 2) == 3);
  CHECK(cg::reduce(tile, thread, cg::greater<int>()) == (thread | 7) && cg::exclusive_scan(tile, one) == thread % 8);
  cg::coalesced_group odd = cg::binary_partition(tile, thread % 2);
  CHECK(odd.size() == 4 && odd.shfl(thread, 3) == (thread | 6) && cg::reduce(odd, one, cg::plus<int>()) == 4);
  cg::thread_group grid = cg::this_grid();
  grid.sync();
  CHECK(grid.size() == 64 && cg::tiled_partition(grid, 4 * one).thread_rank() == thread % 4);
  return 0;
}

// CuPy views arrays of bytes as arrays of `bool`.
__device__ int test_any_byte_but_zero_is_true(int one) {
  volatile char byte = 2 * one;
  CHECK(int(*(volatile bool *)&byte) == 1);
  return 0;
}
