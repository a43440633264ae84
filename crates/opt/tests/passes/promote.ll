; After simplify on gfx1100
; A pair written as a vector and read as scalars becomes values, with a parameter at the join.
define i32 @f(i1 %c, <2 x i32> %v, ptr addrspace(1) %p) {
  %pair = alloca [2 x i32], addrspace(5)
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  store <2 x i32> %v, ptr addrspace(5) %pair
  br i1 %c, label %then, label %join
then:
  %x = load i32, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(5) %second
  br label %join
join:
  %r = load i32, ptr addrspace(5) %second
  ret i32 %r
}

; Expected:
; b0(v0: i1, v1: i32x2, v2: p1):
;   v3: i32 = extract v1 #0
;   v4: i32 = extract v1 #1
;   branch v0 b1 b2(v4)
; b1:
;   v6: i32 = load v2 align 4
;   jump b2(v6)
; b2(v8: i32):
;   return v8
