; After place on gfx1100
define double @f(double %x) {
  %r = call double @llvm.sin.f64(double %x)
  ret double %r
}

; Expected:
; line 3: `llvm.sin` of a double has no instruction; call a math library instead
