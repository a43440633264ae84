; After place on gfx1100
; A flat pointer that walks through LDS becomes an LDS pointer.
define void @f(ptr addrspace(3) %start) {
entry:
  %flat = addrspacecast ptr addrspace(3) %start to ptr
  br label %loop
loop:
  %p = phi ptr [%flat, %entry], [%next, %loop]
  %x = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i32 1
  %done = icmp eq i32 %x, 0
  store i32 0, ptr %p
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Expected:
; b0(v0: p3):
;   jump b1(v0)
; b1(v4: p3):
;   v5: i32 = load v4 align 4 class 2
;   v6: p3 = ptradd v4, 4
;   v7: i1 = icmp eq v5, 0
;   store v4, _, 0 align 4 class 2
;   branch v7 b2 b1(v6)
; b2:
;   return
