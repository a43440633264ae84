// One block of the ChaCha20 key stream for each work-item.
static uint rotated(uint x, int bits) { return x << bits | x >> (32 - bits); }

#define STEP(a, b, d, bits) (x[a] += x[b], x[d] = rotated(x[d] ^ x[a], bits))
#define QUARTER(a, b, c, d) (STEP(a, b, d, 16), STEP(c, d, b, 12), STEP(a, b, d, 8), STEP(c, d, b, 7))

kernel void chacha(global uint *stream, constant uint *state) {
  const uint block = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
  uint start[16], x[16];
  for (int i = 0; i < 16; i++) x[i] = start[i] = state[i] + (i == 12 ? block : 0);
#pragma unroll
  for (int round = 0; round < 20; round += 2) {
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
  }
  for (int i = 0; i < 16; i++) stream[16 * block + i] = x[i] + start[i];
}
