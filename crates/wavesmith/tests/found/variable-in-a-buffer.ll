; gfx704: buffer address spaces
@word = external addrspace(7) global i32

define amdgpu_kernel void @k() {
  store i32 2, ptr addrspace(7) @word
  ret void
}
