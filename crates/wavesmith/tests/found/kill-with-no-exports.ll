; gfx950: compiles
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @f(i1 %keep) {
  call void @llvm.amdgcn.kill(i1 %keep)
  ret void
}
