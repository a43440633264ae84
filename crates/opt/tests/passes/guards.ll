; After place on gfx1100
; Two loads under one condition share a branch.
define i32 @f(i1 %c, ptr addrspace(1) %p, ptr addrspace(1) %q) {
entry:
  br i1 %c, label %first, label %middle
first:
  %x = load i32, ptr addrspace(1) %p
  br label %middle
middle:
  %a = phi i32 [0, %entry], [%x, %first]
  %doubled = shl i32 %a, 1
  br i1 %c, label %second, label %last
second:
  %y = load i32, ptr addrspace(1) %q
  br label %last
last:
  %b = phi i32 [0, %middle], [%y, %second]
  %r = xor i32 %doubled, %b
  ret i32 %r
}

; Expected:
; b0(v0: i1, v1: p1, v2: p1):
;   branch v0 b1 b2(0, 0)
; b1:
;   v6: i32 = load v1 align 4 class 1
;   v7: i32 = load v2 align 4 class 1
;   jump b2(v6, v7)
; b2(v9: i32, v10: i32):
;   v11: i32 = shl v9, 1
;   v12: i32 = xor v10, v11
;   return v12
