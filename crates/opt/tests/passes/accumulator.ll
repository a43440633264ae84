; After place on gfx942
; An accumulator kept in memory as scalars goes round the loop as one vector.
define <4 x float> @f(<4 x half> %a, i32 %n) {
entry:
  %sum = alloca [4 x float], addrspace(5)
  %p1 = getelementptr float, ptr addrspace(5) %sum, i32 1
  %p2 = getelementptr float, ptr addrspace(5) %sum, i32 2
  %p3 = getelementptr float, ptr addrspace(5) %sum, i32 3
  store float 0.0, ptr addrspace(5) %sum
  store float 0.0, ptr addrspace(5) %p1
  store float 0.0, ptr addrspace(5) %p2
  store float 0.0, ptr addrspace(5) %p3
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old = load <4 x float>, ptr addrspace(5) %sum
  %new = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %old, i32 0, i32 0, i32 0)
  store <4 x float> %new, ptr addrspace(5) %sum
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = load <4 x float>, ptr addrspace(5) %sum
  ret <4 x float> %r
}

; Expected:
; b0(v0: f16x4, v1: i32):
;   v5: f32x4 = build 0.0, 0.0, 0.0, 0.0
;   jump b1(0, v5)
; b1(v7: i32, v8: f32x4):
;   v9: f32x4 = mfma.f32.16x16x16f16 v0, v0, v8, 0, 0, 0
;   v10: i32 = add nsw nuw v7, 1
;   v11: i1 = icmp sgt v1, v10
;   branch v11 b1(v10, v9) b2
; b2:
;   return v9
