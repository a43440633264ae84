; After place on gfx1100
; Two equal calls with several results become one.
define float @f(float %a, float %b) {
  %first = call {float, i1} @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 true)
  %x = extractvalue {float, i1} %first, 0
  %doubled = fadd float %x, %x
  %second = call {float, i1} @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 true)
  %y = extractvalue {float, i1} %second, 0
  %r = fmul float %doubled, %y
  ret float %r
}

; Expected:
; b0(v0: f32, v1: f32):
;   v3 = div.scale v0, v1, true
;   v4: f32 = result v3 #0
;   v5: i1 = result v3 #1
;   v6: f32 = fadd v4, v4
;   v7: f32 = fmul v6, v4
;   return v7
