; After rewrite on gfx1100
; A divergent loop with one exit saves exec once, and its counter stays scalar beside each lane's last copy.
define amdgpu_kernel void @k(ptr addrspace(3) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %seen = load volatile i32, ptr addrspace(3) %p
  %x = xor i32 %seen, %id
  %more = icmp ult i32 %i, %x
  br i1 %more, label %loop, label %done
done:
  store i32 %next, ptr addrspace(3) %p
  ret void
}
