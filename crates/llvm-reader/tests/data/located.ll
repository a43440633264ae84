; `located.bc` is this file, assembled by LLVM 22's `llvm-as`.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @scaled(i32 %x, i32 %y) !dbg !10 {
  %product = mul i32 %x, %x, !dbg !20
  %quotient = udiv i32 %product, %y, !dbg !21
  ret i32 %quotient, !dbg !21
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) !dbg !13 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop, !dbg !23
loop:
  %i = phi i32 [%lane, %entry], [%next, %loop]
  %value = call i32 @scaled(i32 %i, i32 %n), !dbg !24
  store volatile i32 %value, ptr addrspace(1) %out, !dbg !25
  %next = add i32 %i, 64, !dbg !23
  switch i32 %value, label %loop [
    i32 7, label %exit
  ], !dbg !26
exit:
  ret void, !dbg !DILocation(line: 24, scope: !13)
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "k.hip", directory: "/src")
!3 = !DIFile(filename: "/include/math.h", directory: "/src")
!4 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "scaled", scope: !2, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!11 = distinct !DISubprogram(name: "square", scope: !3, file: !3, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!13 = distinct !DISubprogram(name: "kernel", scope: !2, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!14 = distinct !DILexicalBlock(scope: !13, file: !2, line: 20, column: 3)
!15 = !DILexicalBlockFile(scope: !14, file: !3, discriminator: 0)
!20 = !DILocation(line: 3, column: 12, scope: !11, inlinedAt: !22)
!21 = !DILocation(line: 10, column: 20, scope: !10)
!22 = distinct !DILocation(line: 10, column: 10, scope: !10)
!23 = !DILocation(line: 20, column: 3, scope: !14)
!24 = !DILocation(line: 21, column: 12, scope: !14)
!25 = !DILocation(line: 40, column: 5, scope: !15)
!26 = !DILocation(line: 22, column: 5, scope: !14)
