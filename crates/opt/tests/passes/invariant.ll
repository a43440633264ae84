; After place on gfx1100
; The first load is invariant. The second is not: another wave may have run the store below it.
define amdgpu_kernel void @k(ptr addrspace(1) noalias %p) {
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  %x = load i32, ptr addrspace(1) %p
  fence syncscope("workgroup") acquire
  %y = load i32, ptr addrspace(1) %q
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %q
  ret void
}

; Expected:
; b0:
;   v0: p4 = kernarg.segment.ptr
;   v1: p1 = load v0 align 16 class 6 invariant read_only
;   v2: i32 = load v1 align 4 class 7 invariant
;   fence align 1 acquire workgroup
;   v4: i32 = load v1 offset 4 align 4 class 7
;   v5: i32 = add v2, v4
;   store v1, _, v5 offset 4 align 4 class 7
;   return
