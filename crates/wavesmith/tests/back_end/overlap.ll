; After hazards on gfx1250
; The workgroup's id allows for clusters, a load keeps its address until that is translated, and a
; transcendental result is not read by the very next vector instruction.
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %x = load volatile float, ptr addrspace(1) %p
  %inverse = call float @llvm.amdgcn.rcp(float %x)
  %bits = bitcast float %inverse to i32
  %sum = add i32 %bits, %group
  %old = atomicrmw add ptr addrspace(1) %p, i32 %sum monotonic
  ret void
}
