; Multiplies each float of a buffer by a factor from a table.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.text
	.globl scale
	.p2align 8
	.type scale,@function
scale:
	s_load_b64 s[0:1], s[0:1], 0
	s_getpc_b64 s[2:3]
	s_add_u32 s2, s2, factors@rel32@lo+8
	s_addc_u32 s3, s3, factors@rel32@hi+16
	s_load_b32 s2, s[2:3], 0
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	s_cmp_eq_u64 s[0:1], 0
	s_cbranch_scc1 .Ldone
	global_load_b32 v1, v0, s[0:1]
	s_waitcnt vmcnt(0)
	v_mul_f32 v1, s2, v1
	global_store_b32 v0, v1, s[0:1]
.Ldone:
	s_endpgm
	.size scale, .-scale

	.rodata
	.p2align 6
	.amdhsa_kernel scale
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
	.end_amdhsa_kernel
	.type factors,@object
factors:
	.float 1.0, 2.5
	.size factors, 8

	.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: scale
    .symbol: scale.kd
    .args:
      - { .name: values, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 4
    .vgpr_count: 2
    .max_flat_workgroup_size: 256
...
	.end_amdgpu_metadata
