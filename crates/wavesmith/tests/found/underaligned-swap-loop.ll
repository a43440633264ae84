; gfx701: compiles
define double @f(ptr addrspace(1) %p, double %x) {
  %old = atomicrmw fadd ptr addrspace(1) %p, double %x monotonic, align 1
  ret double %old
}
