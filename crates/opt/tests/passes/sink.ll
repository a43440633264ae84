; After place on gfx1100
; The product sinks to its only use. The sum stays, because a lane that skips the block may be read.
define void @f(i1 %c, i32 %x, ptr addrspace(3) %p) {
entry:
  %product = mul i32 %x, %x
  %sum = add i32 %x, 5
  br i1 %c, label %then, label %exit
then:
  %other = call i32 @llvm.amdgcn.readlane(i32 %sum, i32 3)
  %r = xor i32 %other, %product
  store i32 %r, ptr addrspace(3) %p
  br label %exit
exit:
  ret void
}

; Expected:
; b0(v0: i1, v1: i32, v2: p3):
;   v5: i32 = add v1, 5
;   branch v0 b1 b2
; b1:
;   v7: i32 = mul v1, v1
;   v8: i32 = readlane v5, 3
;   v9: i32 = xor v7, v8
;   store v2, _, v9 align 4 class 2
;   jump b2
; b2:
;   return
