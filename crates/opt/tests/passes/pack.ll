; After place on gfx942
; Like operations on neighbouring lanes become one.
define <2 x float> @f(<2 x float> %v, float %k) {
  %x = extractelement <2 x float> %v, i32 0
  %y = extractelement <2 x float> %v, i32 1
  %a = fmul float %x, %k
  %b = fmul float %y, %k
  %low = insertelement <2 x float> poison, float %a, i32 0
  %r = insertelement <2 x float> %low, float %b, i32 1
  ret <2 x float> %r
}

; Expected:
; b0(v0: f32x2, v1: f32):
;   v2: f32x2 = build v1, v1
;   v3: f32x2 = fmul v0, v2
;   return v3
