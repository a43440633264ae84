; After place on gfx1100
; A short loop is unrolled away, and its stores merge.
define void @f(ptr addrspace(3) %p, i32 %n, i32 %x) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, 4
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
;   v3: i32 = mul v2, v2
;   v4: i32x2 = build v3, v3
;   store v0, _, v4 align 4 class 2
;   store v0, _, v4 offset 8 align 4 class 2
;   return
