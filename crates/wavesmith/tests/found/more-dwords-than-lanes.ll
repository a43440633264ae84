; gfx600: 16 KiB
define <4096 x i64> @f() {
  ret <4096 x i64> poison
}
