; After place on gfx1100
; A signed index splits into a uniform base, a lane offset and an immediate, and two loads merge.
define amdgpu_kernel void @k(ptr noalias align 16 %out, ptr noalias align 16 %in, i32 %row) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pair = shl i32 %lane, 1
  %i = add nsw i32 %row, %pair
  %j = add nsw i32 %i, 1
  %p = getelementptr inbounds float, ptr %in, i32 %i
  %q = getelementptr inbounds float, ptr %in, i32 %j
  %x = load float, ptr %p
  %y = load float, ptr %q
  %square = fmul contract float %x, %x
  %sum = fadd contract float %square, %y
  %r = getelementptr inbounds float, ptr %out, i32 %j
  store float %sum, ptr %r
  ret void
}

; Expected:
; b0:
;   v2: p4 = kernarg.segment.ptr
;   v3: p1 = load v2 align 16 class 6 invariant read_only
;   v4: p1 = load v2 offset 8 align 8 class 6 invariant read_only
;   v5: i32 = load v2 offset 16 align 16 class 6 invariant read_only
;   v6: i32 = workitem.id.x
;   v7: i32 = shl nsw nuw v6, 3
;   v8: i64 = sext v5
;   v9: i64 = shl nsw v8, 2
;   v10: p1 = ptradd v4, v9
;   v11: f32x2 = load v10, v7 align 4 class 8 invariant read_only
;   v12: f32 = extract v11 #0
;   v13: f32 = extract v11 #1
;   v14: f32 = fma contract v12, v12, v13
;   v15: p1 = ptradd v3, v9
;   store v15, v7, v14 offset 4 align 4 class 7
;   return
