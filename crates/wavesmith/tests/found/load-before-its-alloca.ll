; gfx810: not defined on every path
define i8 @f() {
  %early = load i8, ptr addrspace(5) %place
  %place = alloca i64, addrspace(5)
  ret i8 %early
}
