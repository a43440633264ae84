; After place on gfx1100
; The second load sinks into the arm that uses it. The first may not pass the store.
define void @f(i1 %c, ptr addrspace(3) %p, ptr addrspace(3) %q) {
entry:
  %x = load i32, ptr addrspace(3) %p
  store i32 0, ptr addrspace(3) %q
  %y = load i32, ptr addrspace(3) %p
  br i1 %c, label %then, label %exit
then:
  %r = xor i32 %x, %y
  store i32 %r, ptr addrspace(3) %p
  br label %exit
exit:
  ret void
}

; Expected:
; b0(v0: i1, v1: p3, v2: p3):
;   v4: i32 = load v1 align 4 class 2
;   store v2, _, 0 align 4 class 2
;   branch v0 b1 b2
; b1:
;   v7: i32 = load v1 align 4 class 2
;   v8: i32 = xor v4, v7
;   store v1, _, v8 align 4 class 2
;   jump b2
; b2:
;   return
