; Interpolates texture coordinates, and samples a texture at the level that their derivatives choose.

define amdgpu_ps void @pixel(<8 x i32> inreg %texture, <4 x i32> inreg %sampler, i32 inreg %primitives,
                             <2 x float> %at.sample, <2 x float> %at.centre) {
  %i = extractelement <2 x float> %at.centre, i32 0
  %j = extractelement <2 x float> %at.centre, i32 1
  %u.partial = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitives)
  %u = call float @llvm.amdgcn.interp.p2(float %u.partial, float %j, i32 0, i32 0, i32 %primitives)
  %v.partial = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %primitives)
  %v = call float @llvm.amdgcn.interp.p2(float %v.partial, float %j, i32 1, i32 0, i32 %primitives)

  ; The texture repeats three times.
  %s = fmul float %u, 3.0
  %t = fmul float %v, 3.0
  %colour = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %s, float %t, <8 x i32> %texture, <4 x i32> %sampler, i1 false, i32 0, i32 0)

  %red = extractelement <4 x float> %colour, i32 0
  %green = extractelement <4 x float> %colour, i32 1
  %blue = extractelement <4 x float> %colour, i32 2
  %alpha = extractelement <4 x float> %colour, i32 3
  ; Target 0 is mrt0.
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %red, float %green, float %blue, float %alpha, i1 true, i1 true)
  ret void
}

declare float @llvm.amdgcn.interp.p1(float, i32, i32, i32)
declare float @llvm.amdgcn.interp.p2(float, float, i32, i32, i32)
declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
