; After place on gfx1100
; Cheap arms of `a && b` become one select.
define i32 @f(i32 %a, i32 %b) {
entry:
  %first = icmp sgt i32 %a, 0
  br i1 %first, label %test, label %join
test:
  %second = icmp sgt i32 %b, 0
  br i1 %second, label %both, label %join
both:
  %sum = add i32 %a, %b
  br label %join
join:
  %r = phi i32 [0, %entry], [0, %test], [%sum, %both]
  ret i32 %r
}

; Expected:
; b0(v0: i32, v1: i32):
;   v3: i1 = icmp sgt v0, 0
;   v4: i1 = icmp sgt v1, 0
;   v5: i1 = and v3, v4
;   v6: i32 = add v0, v1
;   v7: i32 = select v5, v6, 0
;   return v7
