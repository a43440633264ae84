; After place on gfx1100
; The loop is rotated behind a guard, and the product is hoisted.
define void @f(ptr addrspace(3) %p, i32 %n, i32 %x) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %square = mul i32 %x, %x
  %q = getelementptr i32, ptr addrspace(3) %p, i32 %i
  store i32 %square, ptr addrspace(3) %q
  %next = add i32 %i, 1
  br label %head
exit:
  ret void
}

; Expected:
; b0(v0: p3, v1: i32, v2: i32):
;   v6: i1 = icmp sgt v1, 0
;   branch v6 b1 b3
; b1:
;   v8: i32 = mul v2, v2
;   jump b2(0)
; b2(v10: i32):
;   v11: i32 = shl v10, 2
;   v12: p3 = ptradd v0, v11
;   store v12, _, v8 align 4 class 2
;   v14: i32 = add nsw nuw v10, 1
;   v15: i1 = icmp sgt v1, v14
;   branch v15 b2(v14) b3
; b3:
;   return
