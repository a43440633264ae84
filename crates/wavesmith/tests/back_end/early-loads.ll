; After schedule on gfx1100
; The second load rises above the arithmetic on the first.
define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = getelementptr inbounds float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %a
  %square = fmul float %x, %x
  %to = getelementptr inbounds float, ptr addrspace(1) %out, i32 %id
  store float %square, ptr addrspace(1) %to
  %b = getelementptr inbounds float, ptr addrspace(1) %a, i32 256
  %y = load float, ptr addrspace(1) %b
  %further = getelementptr inbounds float, ptr addrspace(1) %to, i32 256
  store float %y, ptr addrspace(1) %further
  ret void
}
