; After place on gfx90a
; Memory that may be fine-grained needs a loop, and a promise that it is not needs none.
define void @f(ptr addrspace(1) %p, i32 %x) {
  %a = atomicrmw and ptr addrspace(1) %p, i32 %x monotonic
  %b = atomicrmw and ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}

; Expected:
; b0(v0: p1, v1: i32):
;   v2: i32 = load v0 align 4 class 1
;   jump b1(v2)
; b1(v4: i32):
;   v5: i32 = and v1, v4
;   v6: i32x2 = build v5, v4
;   v7: i32 = cmpxchg v0, _, v6 align 4 monotonic system class 1
;   v8: i1 = icmp eq v4, v7
;   branch v8 b2 b1(v7)
; b2:
;   v10: i32 = atomic and v0, _, v1 align 4 monotonic system class 1 no_fine_grained
;   return
