; x[i] = x[i] * 2^(rate * i) + (i + 1) for each i below n.
define internal float @factor(float %rate, float %position) {
  %exponent = fmul float %rate, %position
  %factor = call afn float @llvm.amdgcn.exp2.f32(float %exponent)
  ret float %factor
}

define amdgpu_kernel void @decay(ptr addrspace(1) %x, float %rate, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %position = uitofp i32 %i to float
  %factor = call float @factor(float %rate, float %position)
  %slot = getelementptr inbounds float, ptr addrspace(1) %x, i32 %i
  %old = load float, ptr addrspace(1) %slot
  %scaled = fmul contract float %old, %factor
  %next = fadd float %position, 1.0
  %new = fadd contract float %scaled, %next
  store float %new, ptr addrspace(1) %slot
  br label %done
done:
  ret void
}
