; mixed.bc is this file after `llvm-as-22`. It uses most kinds of record.
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1"

%pair = type { i8, double }

@table = addrspace(4) constant [3 x i16] [i16 1, i16 -2, i16 3]
@second = addrspace(1) global { i8, ptr addrspace(4) } { i8 7, ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @table, i64 1) }
@wide = addrspace(1) global i128 -2

define internal %pair @make(i8 signext %a) #1 {
  %p = insertvalue %pair { i8 0, double 1.5 }, i8 %a, 0
  ret %pair %p
}

define linkonce_odr i32 @spare() {
  ret i32 0
}

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %out, i8 %a, <3 x float> %v) #0 !dbg !5 {
entry:
  %slot = alloca [4 x i32], align 16, addrspace(5)
  %p = call %pair @make(i8 signext %a), !dbg !6
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, 1
  %at = getelementptr inbounds %pair, ptr addrspace(1) %out, i32 %i
  store %pair %p, ptr addrspace(1) %at, align 8, !nontemporal !0
  %done = icmp uge i32 %next, 4
  br i1 %done, label %exit, label %loop, !llvm.loop !1

exit:
  %s = shufflevector <3 x float> %v, <3 x float> poison, <2 x i32> <i32 2, i32 0>
  %r = call nnan <2 x float> @llvm.sqrt.v2f32(<2 x float> %s)
  %x = extractelement <2 x float> %r, i32 %i
  %old = atomicrmw fadd ptr addrspace(1) %out, float %x syncscope("agent-one-as") acquire, align 4
  %swap = cmpxchg ptr addrspace(5) %slot, i32 1, i32 2 release acquire, align 4
  fence syncscope("workgroup") release, !mmra !3
  call void asm sideeffect "s_nop 0", ""()
  switch i8 %a, label %end [ i8 -1, label %never ]

never:
  unreachable

end:
  ret void
}

declare <2 x float> @llvm.sqrt.v2f32(<2 x float>)

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { noinline }

!llvm.module.flags = !{!4, !9}
!llvm.dbg.cu = !{!8}
!0 = !{i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.count", i32 2}
!3 = !{!"amdgpu-synchronize-as", !"local"}
!4 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!5 = distinct !DISubprogram(name: "kernel", file: !7, spFlags: DISPFlagDefinition, unit: !8)
!6 = !DILocation(line: 12, column: 5, scope: !5)
!7 = !DIFile(filename: "model.py", directory: "")
!8 = distinct !DICompileUnit(language: DW_LANG_C, file: !7)
!9 = !{i32 2, !"Debug Info Version", i32 3}
