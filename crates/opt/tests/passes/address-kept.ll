; After place on gfx1100
; No constant leaves an index that may wrap, nor a flat address that may change aperture.
define i32 @f(ptr addrspace(1) %global, ptr %flat, i32 %i) {
  %j = add i32 %i, 1
  %p = getelementptr inbounds i32, ptr addrspace(1) %global, i32 %j
  %q = getelementptr i32, ptr %flat, i32 1
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr %q
  %r = add i32 %x, %y
  ret i32 %r
}

; Expected:
; b0(v0: p1, v1: p0, v2: i32):
;   v6: i32 = add v2, 1
;   v7: p0 = ptradd v1, 4
;   v8: i64 = sext v6
;   v9: i64 = shl nsw v8, 2
;   v10: p1 = ptradd v0, v9
;   v11: i32 = load v10 align 4 class 1
;   v12: i32 = load v7 align 4
;   v13: i32 = add v11, v12
;   return v13
