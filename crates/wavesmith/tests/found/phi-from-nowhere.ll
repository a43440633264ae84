; gfx1200: a block that it does not define
define i32 @f(i32 %x) {
entry:
  br label %join
join:
  %y = phi i32 [ %x, %entry ], [ 0, %nowhere ]
  ret i32 %y
}
