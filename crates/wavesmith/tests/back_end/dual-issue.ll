; After hazards on gfx1100
; Independent operations pair up, and a transcendental result is waited for.
define amdgpu_kernel void @k(ptr addrspace(3) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <2 x float>, ptr addrspace(3) %p, i32 %id
  %pair = load <2 x float>, ptr addrspace(3) %mine
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %a = fmul float %x, %x
  %b = fadd float %y, 2.0
  %sum = fsub float %a, %b
  %inverse = call float @llvm.amdgcn.rcp.f32(float %sum)
  %result = fmul float %inverse, 4.0
  store float %result, ptr addrspace(3) %mine
  ret void
}
