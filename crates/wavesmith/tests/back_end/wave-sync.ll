; After rewrite on gfx700
; The barrier is waited for at once, and repeated if a context switch has cut it short.
define amdgpu_kernel void @k(i32 %waves, i32 %resource) {
entry:
  call void @llvm.amdgcn.ds.gws.barrier(i32 %waves, i32 %resource)
  ret void
}
