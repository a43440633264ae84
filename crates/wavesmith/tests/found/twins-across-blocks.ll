; gfx900: compiles
; The outer loop's vector gets a copy of what is read after it, in the same registers.
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %x = phi i32 [ 0, %entry ], [ 0, %latch ]
  %start = phi <16 x i32> [ zeroinitializer, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %vector = phi <16 x i32> [ %start, %outer ], [ %next, %inner ]
  %next = insertelement <16 x i32> %vector, i32 %x, i64 0
  %again = icmp ne i32 %id, 0
  br i1 %again, label %inner, label %latch
latch:
  %done = icmp eq i32 %x, 0
  br i1 %done, label %exit, label %outer
exit:
  %last = extractelement <16 x i32> %vector, i64 15
  store i32 %last, ptr addrspace(1) %p
  ret void
}
