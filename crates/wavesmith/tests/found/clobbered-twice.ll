; gfx1100: compiles
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = call i64 asm sideeffect "s_nop 1", "={v[6:7]},~{v1},~{v[0:3]},~{v1},~{v7},~{vcc},~{vcc_lo}"()
  store i64 %x, ptr addrspace(1) %p
  ret void
}
