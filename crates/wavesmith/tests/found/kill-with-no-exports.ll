; gfx950: compiles
define amdgpu_ps void @f(i1 %keep) {
  call void @llvm.amdgcn.kill(i1 %keep)
  ret void
}
