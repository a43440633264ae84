; After place on gfx1100
; The helper is inlined and dropped; the recursive call stays.
define internal i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @again(i32 %x) {
  %y = call i32 @twice(i32 %x)
  %z = call i32 @again(i32 %y)
  ret i32 %z
}

; Expected:
; b0(v0: i32):
;   v1: i32 = add v0, v0
;   v2: i32 = call f0 v1
;   return v2
