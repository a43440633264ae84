; After place on gfx1100
; A request to unroll twice is met.
define void @f(ptr addrspace(3) %p, i32 %n, i32 %x) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, 1000
  br i1 %more, label %body, label %exit
body:
  %square = mul i32 %x, %x
  %q = getelementptr i32, ptr addrspace(3) %p, i32 %i
  store i32 %square, ptr addrspace(3) %q
  %next = add i32 %i, 1
  br label %head, !llvm.loop !0
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}

; Expected:
; b0(v0: p3, v1: i32, v2: i32):
;   v6: i32 = mul v2, v2
;   v7: i32x2 = build v6, v6
;   jump b1(0)
; b1(v9: i32):
;   v10: i32 = shl nsw nuw v9, 2
;   v11: p3 = ptradd v0, v10
;   store v11, _, v7 align 4 class 2
;   v13: i32 = add nsw nuw v9, 2
;   v14: i1 = icmp ult v13, 1000
;   branch v14 b1(v13) b2
; b2:
;   return
