; After waits on gfx1201
; A release waits for the store that is outstanding, and for nothing that is not.
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(1) %p
  fence syncscope("agent") acq_rel
  store i32 1, ptr addrspace(1) %p
  ret void
}
