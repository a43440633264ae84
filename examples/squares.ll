; out[i] = scale * i * i, one work-item for each i.
define amdgpu_kernel void @squares(ptr addrspace(1) %out, float %scale) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %i to float
  %square = fmul float %x, %x
  %scaled = fmul float %square, %scale
  %slot = getelementptr inbounds float, ptr addrspace(1) %out, i32 %i
  store float %scaled, ptr addrspace(1) %slot
  ret void
}
