; After place on gfx1100
; A cycle with two entries gets a dispatch header, and the barrier is not cloned.
define void @f(i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %a, label %b
a:
  call void @llvm.amdgcn.s.barrier()
  br label %b
b:
  %more = load volatile i32, ptr addrspace(1) %p
  %done = icmp eq i32 %more, 0
  br i1 %done, label %exit, label %a
exit:
  ret void
}

; Expected:
; b0(v0: i1, v1: p1):
;   v4: i32 = select v0, 0, 1
;   jump b1(v4)
; b1(v6: i32):
;   v7: i1 = icmp eq v6, 1
;   branch v7 b2 b3
; b2:
;   v9: i32 = load v1 align 4 class 1 volatile
;   v10: i1 = icmp eq v9, 0
;   branch v10 b5 b4(0)
; b3:
;   s.barrier
;   jump b4(1)
; b4(v14: i32):
;   jump b1(v14)
; b5:
;   return
