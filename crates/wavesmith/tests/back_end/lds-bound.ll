; After rewrite on gfx803
; m0 is set once for all the LDS accesses, and again only after the message has used it.
define amdgpu_kernel void @k(ptr addrspace(3) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = atomicrmw add ptr addrspace(3) %p, i32 %i monotonic
  store volatile i32 %next, ptr addrspace(3) %p
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %n)
  store volatile i32 0, ptr addrspace(3) %p
  ret void
}
