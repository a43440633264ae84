; After place on gfx1100
; A small array with a variable index stays in registers.
define i32 @f(<3 x i32> %v, i32 %i) {
  %array = alloca [3 x i32], addrspace(5)
  store <3 x i32> %v, ptr addrspace(5) %array, align 4
  %p = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %r = load i32, ptr addrspace(5) %p
  ret i32 %r
}

; Expected:
; b0(v0: i32x3, v1: i32):
;   v4: i32 = extract v0 #0
;   v5: i32 = extract v0 #1
;   v6: i32 = extract v0 #2
;   v7: i1 = icmp eq v1, 1
;   v8: i32 = select v7, v5, v4
;   v9: i1 = icmp eq v1, 2
;   v10: i32 = select v9, v6, v8
;   return v10
