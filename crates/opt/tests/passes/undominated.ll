; After place on gfx1100
; A value from one arm is used after the join.
define i32 @f(i1 %c, ptr %p) {
  br i1 %c, label %then, label %join
then:
  %x = load i32, ptr %p
  br label %join
join:
  ret i32 %x
}

; Expected:
; line 9: this uses a value that is not defined on every path to it
