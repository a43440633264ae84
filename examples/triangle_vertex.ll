; Fetches a vertex, turns it about the view's axis, and passes its texture coordinates on.

define amdgpu_vs void @vertex(<4 x i32> inreg %positions, <4 x i32> inreg %coordinates,
                              float inreg %cos, float inreg %sin, i32 %index) {
  %position = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %positions, i32 %index, i32 0, i32 0, i32 0)
  %uv = call <2 x float> @llvm.amdgcn.struct.buffer.load.format.v2f32(<4 x i32> %coordinates, i32 %index, i32 0, i32 0, i32 0)

  %x = extractelement <4 x float> %position, i32 0
  %y = extractelement <4 x float> %position, i32 1
  %z = extractelement <4 x float> %position, i32 2
  %w = extractelement <4 x float> %position, i32 3
  %x.cos = fmul float %x, %cos
  %x.sin = fmul float %x, %sin
  %y.cos = fmul float %y, %cos
  %y.sin = fmul float %y, %sin
  %turned.x = fsub float %x.cos, %y.sin
  %turned.y = fadd float %x.sin, %y.cos
  ; Target 12 is pos0, and 32 is param0.
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %turned.x, float %turned.y, float %z, float %w, i1 true, i1 false)

  %u = extractelement <2 x float> %uv, i32 0
  %v = extractelement <2 x float> %uv, i32 1
  call void @llvm.amdgcn.exp.f32(i32 32, i32 3, float %u, float %v, float poison, float poison, i1 false, i1 false)
  ret void
}

declare <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32>, i32, i32, i32, i32)
declare <2 x float> @llvm.amdgcn.struct.buffer.load.format.v2f32(<4 x i32>, i32, i32, i32, i32)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
