; After place on gfx1100
; A vector of wide integers is passed and returned a lane at a time.
declare <2 x i128> @g(i32, <2 x i128>)
define <2 x i128> @f(<2 x i128> %v, i32 %x) {
  %swapped = shufflevector <2 x i128> %v, <2 x i128> poison, <2 x i32> <i32 1, i32 0>
  %r = call <2 x i128> @g(i32 %x, <2 x i128> %swapped)
  ret <2 x i128> %r
}

; Expected:
; b0(v0: i64x2, v1: i64x2, v2: i32):
;   v3 = call f0 v2, v1, v0
;   v4: i64x2 = result v3 #0
;   v5: i64x2 = result v3 #1
;   return v4, v5
