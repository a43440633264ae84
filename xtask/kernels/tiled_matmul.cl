// Each workgroup of 16 by 16 makes a 64 by 64 tile of the product of two square matrices.
#define BARRIER()                                         \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                           \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

kernel void matmul(global float4 *product, global const float *a, global const float4 *b, int size) {
  local float4 left[16][16], right[16][16];
  const int x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y();
  const int column = __builtin_amdgcn_workgroup_id_x() * 16 + x, row = __builtin_amdgcn_workgroup_id_y() * 64 + y * 4;
  float4 sums[4] = { 0 };
  for (int start = 0; start < size; start += 16) {
    global const float *from = a + row * size + start + x;
    left[x][y] = (float4)(from[0], from[size], from[2 * size], from[3 * size]);
    right[y][x] = b[(start + y) * (size / 4) + column];
    BARRIER();
#pragma unroll
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++) sums[i] += left[k][y][i] * right[k][x];
    BARRIER();
  }
  for (int i = 0; i < 4; i++) product[(row + i) * (size / 4) + column] = sums[i];
}
