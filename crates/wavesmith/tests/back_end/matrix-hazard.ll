; After hazards on gfx942
; The wait states after the multiply are kept though its reader is in another block.
define amdgpu_kernel void @k(ptr addrspace(3) %p, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <4 x float>, ptr addrspace(3) %p, i32 %id
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %c = phi <4 x float> [zeroinitializer, %entry], [%d, %loop]
  %a = load volatile <4 x half>, ptr addrspace(3) %mine
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %d, ptr addrspace(3) %mine
  ret void
}
