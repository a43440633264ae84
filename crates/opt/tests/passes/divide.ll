; After place on gfx1100
; Operands of 24 bits are too wide for the float path, which would get 0xfffffe / 0xffffff wrong.
define i32 @f(i32 %a, i32 %b) {
  %x = and i32 %a, 16777215
  %y = and i32 %b, 16777215
  %r = udiv i32 %x, %y
  ret i32 %r
}
; A byte needs only a short multiplication.
define i8 @g(i8 %a) {
  %r = udiv i8 %a, 7
  ret i8 %r
}

; Expected:
; b0(v0: i32, v1: i32):
;   v5: i32 = and v0, 16777215
;   v6: i32 = and v1, 16777215
;   v7: f32 = uitofp v6
;   v8: f32 = rcp v7
;   v9: f32 = fmul v8, 4294966800.0
;   v10: i32 = fptoui v9
;   v11: i32 = sub nsw 0, v6
;   v12: i32 = mul v10, v11
;   v13: i32 = mulhiu v10, v12
;   v14: i32 = add v10, v13
;   v15: i32 = mulhiu v5, v14
;   v16: i32 = mul v6, v15
;   v17: i32 = sub v5, v16
;   v18: i1 = icmp ule v6, v17
;   v19: i32 = zext v18
;   v20: i32 = sub v17, v6
;   v21: i32 = add nsw nuw v15, v19
;   v22: i32 = umin v17, v20
;   v23: i1 = icmp ule v6, v22
;   v24: i32 = zext v23
;   v25: i32 = add nsw nuw v21, v24
;   return v25
; b0(v0: i8):
;   v3: i32 = zext v0
;   v4: i32 = mul nsw nuw v3, 293
;   v5: i32 = lshr v4, 11
;   v6: i8 = trunc v5
;   return v6
