; After place on gfx1100
; A fat pointer becomes a resource and an offset, and an odd integer a dword.
define void @f(ptr addrspace(8) inreg %resource, i32 %i, i12 %x) {
  %start = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %p = getelementptr i32, ptr addrspace(7) %start, i32 %i
  %half = lshr i12 %x, 1
  %wide = zext i12 %half to i32
  store i32 %wide, ptr addrspace(7) %p
  ret void
}

; Expected:
; b0(v0: p8, v1: i32, v2: i32):
;   v7: i32 = and v2, 4095
;   v8: i32x4 = bitcast v0
;   v9: i32 = extract v8 #0
;   v10: i32 = extract v8 #1
;   v11: i32 = extract v8 #2
;   v12: i32 = extract v8 #3
;   v13: i32 = shl v1, 2
;   v14: i32 = lshr v7, 1
;   v15: i32x4 = build v9, v10, v11, v12
;   v16: p8 = bitcast v15
;   raw.ptr.buffer.store v14, v16, v13, 0, 0
;   return
