; After select on gfx942
; Each side of a divergent branch is skipped when it has no lanes, and they meet again with one mask.
define amdgpu_kernel void @k(ptr addrspace(3) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 10
  br i1 %low, label %then, label %else
then:
  store volatile i32 1, ptr addrspace(3) %p
  br label %join
else:
  store volatile i16 2, ptr addrspace(3) %p
  br label %join
join:
  store volatile i32 %id, ptr addrspace(3) %p
  ret void
}
