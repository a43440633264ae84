; After place on gfx1100
; The inner loop may leave both loops, so the load after it is not certain to run, and stays.
define void @f(ptr addrspace(4) %p, ptr addrspace(3) %q) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %a = load volatile i32, ptr addrspace(3) %q
  %found = icmp eq i32 %a, 0
  br i1 %found, label %rest, label %latch
latch:
  %b = load volatile i32, ptr addrspace(3) %q
  %failed = icmp eq i32 %b, 0
  br i1 %failed, label %exit, label %inner
rest:
  %x = load i32, ptr addrspace(4) %p
  store volatile i32 %x, ptr addrspace(3) %q
  br label %outer
exit:
  ret void
}

; Expected:
; b0(v0: p4, v1: p3):
;   jump b1
; b1:
;   jump b2
; b2:
;   v5: i32 = load v1 align 4 class 2 volatile
;   v6: i1 = icmp eq v5, 0
;   branch v6 b4 b3
; b3:
;   v8: i32 = load v1 align 4 class 2 volatile
;   v9: i1 = icmp eq v8, 0
;   branch v9 b5 b2
; b4:
;   v11: i32 = load v0 align 4 class 6 invariant read_only
;   store v1, _, v11 align 4 class 2 volatile
;   jump b1
; b5:
;   return
