// `one` is 1, but the compiler cannot know that.
kernel void test(global int *out, int one) {
  local atomic_int shared;
  if (!get_local_id(0)) atomic_init(&shared, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_add_explicit(&shared, get_global_id(0), memory_order_relaxed, memory_scope_work_group);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  local int tile[40];
  out[100 + get_local_id(0)] = get_local_id(0) + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t copied = async_work_group_copy(tile, out + 100, 40, 0);
  wait_group_events(1, &copied);
  copied = async_work_group_strided_copy(out + 200, tile, 40, 3, 0);
  wait_group_events(1, &copied);
  const long lane = get_local_id(0);
  long sum = 0, least = 0, bits = 0;
  float most = 0, difference = 0;
  ulong lowest = 0, highest = 0;
  if (lane % 3 == 0) {
    sum = __builtin_amdgcn_wave_reduce_add_u64(lane << 30, 0), least = __builtin_amdgcn_wave_reduce_min_i64(-(lane << 32), 0);
    bits = __builtin_amdgcn_wave_reduce_xor_b64(1L << 2 * lane, 0), most = __builtin_amdgcn_wave_reduce_fmax_f32(lane, 0);
    difference = __builtin_amdgcn_wave_reduce_fsub_f32(0.5f, 0);
    lowest = __builtin_amdgcn_wave_reduce_min_u64(lane - 4, 0), highest = __builtin_amdgcn_wave_reduce_max_u64(lane - 4, 0);
  }
  if (get_local_linear_id()) return;
  CHECK(sum == 165L << 30 && least == -(30L << 32) && bits == 0x1041041041041041 && most == 30 && difference == -5.5f);
  CHECK(lowest == 2 && highest == -1UL);
  CHECK(tile[31] == 32 && tile[39] == 0 && out[203] == 2 && out[204] == 0 && out[293] == 32);
  CHECK(__builtin_amdgcn_ldexph(1.0h, 0x10002 * one) == 4);
  int expected = 0;
  CHECK(!atomic_compare_exchange_strong(&shared, &expected, 1) && expected == 496 && atomic_load(&shared) == 496);
  CHECK(get_global_size(0) == 32 && get_num_groups(one) == 1 && get_local_size(3 * one) == 1 && get_local_size(0) == 32);

  float f = one;
  CHECK(all(convert_uchar4_sat_rte((float4)(-3, 2.5, 300, NAN) * f) == (uchar4)(0, 2, 255, 0)));
  CHECK(convert_int_sat(3e9f * f) == INT_MAX && convert_long_sat_rtn(-0.5f * f) == -1 && convert_int_rtp(0.1f * f) == 1);
  CHECK(convert_char_sat(200u * one) == 127 && convert_uint_sat(-one) == 0 && convert_short_sat(-70000L * one) == -32768);
  CHECK(convert_float_rtz(INT_MAX * one) == 0x1.fffffep30f && convert_float_rtp(0x1000001 * one) == 0x1000002);
  CHECK(convert_float_rtn(-0x1000001 * one) == -0x1000002 && convert_float_rtz(ULONG_MAX * one) == 0x1.fffffep63f);
  CHECK(convert_half_rtz(1e9f * f) == HALF_MAX && convert_half_rtp(1e-20f * f) == 0x1p-24h && convert_half_rtz(-70000 * one) == -HALF_MAX);
  CHECK(convert_float_rtn(0.1 * one) == 0x1.999998p-4f && as_uint(as_uchar4(0x01020304 * one).wzyx) == 0x04030201);

  CHECK(mad_sat((ushort)(65535 * one), (ushort)65535, (ushort)1) == 65535 && mad_sat(LONG_MIN * one, 1L, -1L) == LONG_MIN);
  CHECK(mad_sat(-2 * one, 0x40000001, 5) == INT_MIN + 3 && abs_diff(INT_MIN * one, INT_MAX) == UINT_MAX && abs((char)(-128 * one)) == 128);
  CHECK(upsample((char)-one, (uchar)2) == -254 && rotate((uchar)(0x81 * one), (uchar)9) == 3 && rhadd(INT_MAX * one, INT_MAX) == INT_MAX);
  CHECK(mul24(-3 * one, 5) == -15 && mad_hi(0x80000000u * one, 4u, 1u) == 3 && clz((short)one) == 15 && ctz(one - 1) == 32);
  CHECK(amd_bfm(4u * one, 8u) == 0xf00 && amd_pack((float4)(1, 300, -4, 17 * one)) == 0x1100ff01 && amd_unpack2(0x11223344u * one) == 0x22);
  CHECK(amd_sad(0x01020304u * one, 0x04020300u, 10u) == 17 && amd_sadhi(3u * one, 1u, 5u) == 0x20005 && amd_sadw(0x50001u * one, 0x10100u, 0u) == 259);
  CHECK(all(amd_sadd((uint2)(1, 9) * one, (uint2)4, (uint2)1) == (uint2)(4, 6)) && amd_sad4((uint4)one, (uint4)3, 1) == 9);
  CHECK(amd_lerp(0x0103u * one, 0x0204u, 0x0001u) == 0x0104 && amd_msad(0x0505u * one, 0x0002u, 0u) == 3);
  CHECK(amd_qsad(0x04030201ul * one, 0u, 1ul) == 0x000400070009000bul && amd_mqsad(0x04030201ul * one, 1u, 0ul) == 0x0003000200010000ul);
  CHECK(amd_min3(3 * one, -1, 2) == -1 && amd_max3(3.0f * one, 4.0f, 2.0f) == 4 && amd_median3(9u * one, 1u, 5u) == 5);
  CHECK(bitfield_insert(0xffffu * one, 0x15u, 4, 4) == 0xff5f && bit_reverse((uchar)one) == 128 && bitfield_extract_signed(0xf0 * one, 4, 4) == -1);
  CHECK(bitfield_extract_unsigned(-(long)one, 60, 4) == 15 && bitfield_extract_unsigned(-one, 3, 0) == 0 && get_fence(out) == CLK_GLOBAL_MEM_FENCE);
  CHECK(amd_bytealign(1u, 0x02030405u, 5u * one) == 0x01020304 && amd_bfe(0xf0 * one, 4, 4) == -1 && amd_bfe(0xf0u, 5u, 8u * one) == 7);

  float3 x = (float3)(3, 0, 4) * f;
  CHECK(fabs(length(x * 0x1p100f) * 0x1p-100f - 5) < 1e-5f && dot(x, x) == 25 && fabs(normalize(x * 0x1p-140f).z - 0.8f) < 1e-6f);
  CHECK(all(cross(x, (float3)(0, 1, 0)) == (float3)(-4, 0, 3)) && all(clamp(x, 1.0f, 3.5f) == (float3)(3, 1, 3.5)) && sign(-f) == -1);
  CHECK(all(select(x, -x, (int3)(1, 0, -1)) == (float3)(3, 0, -4)) && select(1, 2, one) == 2 && isnan(nan(1u)) == 1 && isinf(x / 0.0f).x == -1);
  CHECK(all(shuffle2((int2)(1, 2), (int2)(3, 4), (uint4)(3, 0, 6, 1) * one) == (int4)(4, 1, 3, 2)));
  int3 exponents;
  int quotient;
  CHECK(frexp(x, &exponents).z == 0.5f && exponents.z == 3 && remquo(-7 * f, 2.0f, &quotient) == 1 && quotient == -4);
  CHECK(nextafter(f, 0.0f) == 0x1.fffffep-1f && fract(-0x1p-30f * f, &f) == 0x1.fffffep-1f && f == -1 && ilogb(0x1p-140f * f) == -140);

  short memory[8] = { 0, 1, 2, 3, 4, 5, 6, 7 };
  vstore3(vload3(0, memory + one), one, memory);
  vstore_half_rtp(1.0001f * one, 0, (half *)memory);
  CHECK(memory[3] == 1 && memory[5] == 3 && memory[6] == 6 && vload_half(0, (half *)memory) == 0x1.004p0f);
}
