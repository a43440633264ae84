//! The intrinsics that LLVM has dropped give the same code as their modern twins, and 2016's IR means
//! what it meant then.

use wavesmith::{Compiler, Emit, Launch, Options, Source, Target};

const CHIPS: [&str; 2] = ["gfx600", "gfx803"];
const RESOURCES: &str =
    "<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, i32 inreg %m0";

fn try_listing(name: &str, text: &str, cpu: &str, triple: &str) -> Result<String, String> {
    let target = Target::new(cpu).unwrap().for_triple(triple).unwrap();
    let options = Options::new().verify(true).emit(Emit::Assembly);
    let output = Compiler::new().compile(&Source::new(name, text), &target, &options);
    output
        .map(|output| String::from_utf8(output.bytes().to_vec()).unwrap())
        .map_err(|error| error.to_string())
}

#[track_caller]
fn listing(module: &str, cpu: &str) -> String {
    try_listing("old.ll", module, cpu, "amdgcn--").unwrap_or_else(|error| panic!("{error}\n{module}"))
}

/// A pixel shader over twelve words, `%w0` and on, which it also has as the floats `%f0` and on.
fn shader(result: &str, body: &str) -> String {
    let words: String = (0..12).map(|index| format!(", i32 %w{index}")).collect();
    let floats: String =
        (0..12).map(|index| format!("%f{index} = bitcast i32 %w{index} to float\n")).collect();
    let last = if result == "void" { "ret void".into() } else { format!("ret {result} %r") };
    format!(
        "define amdgpu_ps {result} @main({RESOURCES}{words}) {{\n{floats}\
         %bytes = bitcast <4 x i32> %buffer to <16 x i8>\n{body}\n{last}\n}}\n"
    )
}

/// Both listings must be the same, and have a line that holds all of `expected`.
#[track_caller]
fn assert_twins(result: &str, old: &str, new: &str, expected: &[&str]) {
    for cpu in CHIPS {
        let [ours, twin] = [old, new].map(|body| listing(&shader(result, body), cpu));
        assert_eq!(ours, twin, "on {cpu}, for {old}");
        let has_all =
            |line: &str| expected.iter().all(|word| line.split([' ', '\t', ',']).any(|own| own == *word));
        assert!(ours.lines().any(has_all), "{expected:?} on {cpu} in\n{ours}");
    }
}

/// `%address`, a vector of `width` whose first `count` elements are the words.
fn address(count: usize, width: usize) -> String {
    let insert = |index: usize| {
        let from = if index == 0 { "undef".into() } else { format!("%a{}", index - 1) };
        let to = if index + 1 == count { "%address".into() } else { format!("%a{index}") };
        format!("{to} = insertelement <{width} x i32> {from}, i32 %w{index}, i32 {index}\n")
    };
    (0..count).map(insert).collect()
}

fn samplers() -> Vec<String> {
    let samples = ["", ".cl", ".d", ".d.cl", ".l", ".b", ".b.cl", ".lz", ".cd", ".cd.cl"];
    let gathers = ["", ".cl", ".l", ".b", ".b.cl", ".lz"];
    let mut names = vec!["getlod".to_owned()];
    for (stem, variants) in [("image.sample", &samples[..]), ("gather4", &gathers[..])] {
        for (compare, offset) in [("", ""), (".c", ""), ("", ".o"), (".c", ".o")] {
            names.extend(variants.iter().map(|variant| format!("{stem}{compare}{variant}{offset}")));
        }
    }
    names
}

#[test]
fn each_sample_and_gather_is_its_twin() {
    let names = samplers();
    assert_eq!(names.len(), 65);
    for name in names {
        let has = |parts: &[&str]| name.split('.').filter(|part| parts.contains(part)).count();
        let operation = name.strip_prefix("image.").unwrap_or(&name);
        let mnemonic = format!("image_{}", operation.replace("getlod", "get_lod").replace('.', "_"));
        // Plain, and with every modifier that both spellings have.
        for (dimensions, coordinates, flag) in [("2d", 2, 0), ("2darray", 3, 1)] {
            let count = has(&["o", "b", "c", "l", "cl"]) + 4 * has(&["d", "cd"]) + coordinates;
            let width = count.next_power_of_two();
            let dmask = if name.starts_with("gather") { 4 } else { 15 - 2 * flag };
            let old = format!(
                "{}%r = call <4 x float> @llvm.SI.{name}.v{width}i32(<{width} x i32> %address, <8 x i32> %image, \
                 <4 x i32> %sampler, i32 {dmask}, i32 {flag}, i32 0, i32 {flag}, i32 {flag}, i32 {flag}, i32 0, i32 0)",
                address(count, width)
            );
            let operand = |index: usize| {
                if index < has(&["o"]) { "i32 %w0, ".into() } else { format!("float %f{index}, ") }
            };
            let new = format!(
                "%r = call <4 x float> @llvm.amdgcn.image.{operation}.{dimensions}.v4f32.f32(i32 {dmask}, {}\
                 <8 x i32> %image, <4 x i32> %sampler, i1 {flag}, i32 0, i32 {})",
                (0..count).map(operand).collect::<String>(),
                3 * flag
            );
            let dmask = format!("dmask:{dmask:#x}");
            let expected = [&mnemonic, &dmask, "s[0:7]", "s[8:11]", "unorm", "glc", "slc", "da"];
            assert_twins("<4 x float>", &old, &new, &expected[..4 + 4 * flag]);
        }
    }
}

#[test]
fn each_image_load_is_its_twin() {
    for (old, new, mnemonic, counts) in [
        ("image.load", "load", "image_load", [2, 3]),
        ("image.load.mip", "load.mip", "image_load_mip", [3, 4]),
        ("getresinfo", "getresinfo", "image_get_resinfo", [1, 1]),
    ] {
        for (flag, (dimensions, count)) in ["2d", "2darray"].into_iter().zip(counts).enumerate() {
            let old = format!(
                "{}%r = call <4 x float> @llvm.SI.{old}.v4i32(<4 x i32> %address, <8 x i32> %image, i32 11, i32 1, \
                 i32 0, i32 {flag}, i32 {flag}, i32 0, i32 0, i32 0)",
                address(count, 4)
            );
            let operands: String = (0..count).map(|index| format!("i32 %w{index}, ")).collect();
            let new = format!(
                "%r = call <4 x float> @llvm.amdgcn.image.{new}.{dimensions}.v4f32.i32(i32 11, {operands}\
                 <8 x i32> %image, i32 0, i32 {flag})"
            );
            assert_twins("<4 x float>", &old, &new, &[mnemonic, "dmask:0xb", "glc", "da"][..2 + 2 * flag]);
        }
    }
}

#[test]
fn the_other_nine_are_their_twins() {
    let rgba = "float %f0, float %f1, float %f2, float %f3";
    assert_twins(
        "i32",
        "%r = call i32 @llvm.SI.packf16(float %f1, float %f0)",
        "%p = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %f1, float %f0)\n%r = bitcast <2 x half> %p to i32",
        &["v1", "v0"],
    );
    assert_twins(
        "void",
        &format!("call void @llvm.SI.export(i32 13, i32 1, i32 0, i32 2, i32 0, {rgba})"),
        &format!("call void @llvm.amdgcn.exp.f32(i32 2, i32 13, {rgba}, i1 0, i1 1)"),
        &["exp", "mrt2", "v0", "off", "v2", "v3", "vm"],
    );
    assert_twins(
        "void",
        "call void @llvm.SI.export(i32 15, i32 0, i32 1, i32 0, i32 1, float %f0, float %f1, float %f0, float %f1)",
        "%a = bitcast i32 %w0 to <2 x half>\n%b = bitcast i32 %w1 to <2 x half>
         call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 15, <2 x half> %a, <2 x half> %b, i1 1, i1 0)",
        &["exp", "mrt0", "v0", "v1", "done", "compr"],
    );
    for (offset, mnemonic) in [("20", "s_buffer_load_dword"), ("%w0", "buffer_load_dword")] {
        assert_twins(
            "float",
            &format!("%r = call float @llvm.SI.load.const(<16 x i8> %bytes, i32 {offset})"),
            &format!(
                "%r = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 {offset}, i32 0)"
            ),
            &[mnemonic, "s[12:15]"],
        );
    }
    assert_twins(
        "<4 x float>",
        "%r = call <4 x float> @llvm.SI.vs.load.input(<16 x i8> %bytes, i16 12, i32 %w0)",
        "%r = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %buffer, i32 %w0, i32 12, i32 0, i32 0)",
        &["buffer_load_format_xyzw", "idxen", "offset:12"],
    );
    assert_twins(
        "void",
        &format!(
            "{}call void @llvm.SI.tbuffer.store.v4i32(<16 x i8> %bytes, <4 x i32> %address, i32 3, i32 %w3, i32 %m0, \
             i32 32, i32 13, i32 4, i32 1, i32 0, i32 0, i32 1, i32 0)",
            address(3, 4)
        ),
        &format!(
            "{}%at = add i32 %w3, 32\ncall void @llvm.amdgcn.raw.tbuffer.store.v3i32(<3 x i32> %address, \
             <4 x i32> %buffer, i32 %at, i32 %m0, i32 77, i32 2)",
            address(3, 3)
        ),
        &["tbuffer_store_format_xyz", "v[0:2]", "v3", "s16", "offen", "offset:32", "slc"],
    );
    assert_twins(
        "i32",
        &format!(
            "{}%r = call i32 @llvm.SI.buffer.load.dword.i32.v2i32(<16 x i8> %bytes, <2 x i32> %address, i32 %m0, i32 8, \
             i32 1, i32 1, i32 1, i32 0, i32 0)",
            address(2, 2)
        ),
        "%at = add i32 %w1, 8
         %r = call i32 @llvm.amdgcn.struct.buffer.load.i32(<4 x i32> %buffer, i32 %w0, i32 %at, i32 %m0, i32 1)",
        &["buffer_load_dword", "v[0:1]", "s16", "idxen", "offen", "offset:8", "glc"],
    );
    assert_twins(
        "void",
        "call void @llvm.SI.sendmsg(i32 34, i32 %m0)",
        "call void @llvm.amdgcn.s.sendmsg(i32 34, i32 %m0)",
        &["s_sendmsg", "GS_OP_EMIT"],
    );
    assert_twins(
        "float",
        "%r = call float @llvm.SI.fs.constant(i32 1, i32 5, i32 %m0)",
        "%r = call float @llvm.amdgcn.interp.mov(i32 2, i32 1, i32 5, i32 %m0)",
        &["p0", "attr5.y"],
    );
    assert_twins(
        "float",
        &format!(
            "{}%r = call float @llvm.SI.fs.interp(i32 3, i32 7, i32 %m0, <2 x i32> %address)",
            address(2, 2)
        ),
        "%p = call float @llvm.amdgcn.interp.p1(float %f0, i32 3, i32 7, i32 %m0)
         %r = call float @llvm.amdgcn.interp.p2(float %p, float %f1, i32 3, i32 7, i32 %m0)",
        &["v1", "attr7.w"],
    );
}

#[test]
fn older_names_are_their_twins() {
    let shadow_array = 12;
    assert_twins(
        "<4 x float>",
        &format!(
            "{}%r = call <4 x float> @llvm.SI.sample.(<4 x i32> %address, <8 x i32> %image, <4 x i32> %sampler, i32 {shadow_array})",
            address(4, 4)
        ),
        "%r = call <4 x float> @llvm.amdgcn.image.sample.c.2darray.v4f32.f32(i32 15, float %f0, float %f1, float %f2, \
         float %f3, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)",
        &["image_sample_c", "da"],
    );
    assert_twins(
        "void",
        "call void @llvm.AMDGPU.kill(float %f0)",
        "%stays = fcmp oge float %f0, 0.0\ncall void @llvm.amdgcn.kill(i1 %stays)",
        &["exp", "null", "done"],
    );
}

#[test]
fn an_old_image_intrinsic_is_refused_where_the_instruction_needs_the_dimensions() {
    let body = "%r = call <4 x float> @llvm.SI.getresinfo.i32(i32 %w0, <8 x i32> %image, i32 15, i32 0, i32 0, i32 0, \
                i32 0, i32 0, i32 0, i32 0)";
    let error = try_listing("old.ll", &shader("<4 x float>", body), "gfx1030", "amdgcn--").unwrap_err();
    assert!(error.contains("does not name the image's dimensions"), "{error}");
}

/// What a kernel leaves in a buffer that starts as `0, 1, 2, ...`, for 3 workgroups of 16.
fn run(name: &str, text: &str, cpu: &str, words: u32) -> Vec<u32> {
    let options = Options::new().verify(true);
    let output =
        Compiler::new().compile(&Source::new(name, text), &Target::new(cpu).unwrap(), &options).unwrap();
    let mut buffer: Vec<u8> = (0..words).flat_map(u32::to_le_bytes).collect();
    Launch::new()
        .strict(true)
        .grid([3, 1, 1])
        .block([16, 1, 1])
        .buffer(&mut buffer)
        .run(output.bytes())
        .unwrap();
    buffer.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

#[test]
fn a_kernel_of_2016_has_its_address_spaces_and_no_convention() {
    let module = "@table = addrspace(2) constant [2 x i32] [i32 100, i32 200]
        define void @k(i32 addrspace(1)* %out) {
          %own = alloca [2 x i32]
          %id = call i32 @llvm.r600.read.tidig.x()
          %group = call i32 @llvm.r600.read.tgid.x()
          %size = call i32 @llvm.r600.read.local.size.x()
          %groups = call i32 @llvm.r600.read.ngroups.x()
          %odd = and i32 %id, 1
          %entry = getelementptr [2 x i32], [2 x i32] addrspace(2)* @table, i32 0, i32 %odd
          %value = load i32, i32 addrspace(2)* %entry
          %slot = getelementptr [2 x i32], [2 x i32]* %own, i32 0, i32 %odd
          store volatile i32 %value, i32* %slot
          %back = load volatile i32, i32* %slot
          %first = mul i32 %group, %size
          %index = add i32 %first, %id
          %mine = getelementptr i32, i32 addrspace(1)* %out, i32 %index
          %sum = add i32 %back, %groups
          store i32 %sum, i32 addrspace(1)* %mine
          ret void
        }
        declare i32 @llvm.r600.read.tidig.x()\n";
    let expected: Vec<u32> = (0..48).map(|id| 103 + id % 2 * 100).collect();
    for cpu in ["gfx803", "gfx1100"] {
        assert_eq!(run("old.ll", module, cpu, 48), expected);
    }
}

#[test]
fn each_amdil_barrier_names_its_fence_in_ir_and_in_c() {
    for (suffix, function, with_gds, without) in [
        ("", "barrier", "fence_threads_memory_lds_gds_gws", "fence_threads_memory_lds"),
        (".local", "barrierLocal", "fence_threads_lds", "fence_threads_lds"),
        (".global", "barrierGlobal", "fence_threads_memory", "fence_threads_memory"),
        (".region", "barrierRegion", "fence_threads_gds", "fence_threads_gds"),
    ] {
        let ir = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
               store i32 1, ptr addrspace(1) %out
               call void @llvm.AMDIL.barrier{suffix}(i32 0, i32 1)
               ret void
             }}"
        );
        let c = format!("kernel void k(global int *out) {{ *out = 1; {function}(0, 1); }}");
        for (name, text) in [("k.ll", &ir), ("k.cl", &c)] {
            for (cpu, fence) in [("gfx1030", with_gds), ("gfx1201", without)] {
                let listing = try_listing(name, text, cpu, "amdgcn-amd-amdhsa").unwrap();
                let (_, after) =
                    listing.split_once(&format!("; {fence}\n")).unwrap_or_else(|| panic!("{listing}"));
                let (before_barrier, _) = after.split_once("s_barrier").unwrap();
                let waits_for_store = before_barrier.contains("vscnt") || before_barrier.contains("storecnt");
                assert_eq!(waits_for_store, fence.contains("memory"), "{listing}");
            }
        }
    }
}

#[test]
fn a_dispatch_is_one_region() {
    let queries = ["region.id", "region.local.id", "num.regions", "region.size"];
    let mut ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %ids = call <4 x i32> @llvm.AMDIL.get.region.local.id()
        %id = extractelement <4 x i32> %ids, i32 0\n"
        .to_owned();
    let mut c = "kernel void k(global int4 *out) {\n".to_owned();
    for (index, query) in queries.iter().enumerate() {
        ir += &format!(
            "%v{index} = call <4 x i32> @llvm.AMDIL.get.{query}()
             %p{index} = getelementptr [4 x <4 x i32>], ptr addrspace(1) %out, i32 %id, i32 {index}
             store <4 x i32> %v{index}, ptr addrspace(1) %p{index}\n"
        );
        c += &format!(
            "out[4 * get_global_id(0) + {index}] = __amdil_get_{}_int();\n",
            query.replace('.', "_")
        );
    }
    let expected: Vec<u32> =
        (0..48).flat_map(|id| [[0; 4], [id, 0, 0, 0], [1; 4], [48, 1, 1, 1]]).flatten().collect();
    assert_eq!(run("k.ll", &(ir + "ret void\n}"), "gfx942", 16 * 48), expected);
    assert_eq!(run("k.cl", &(c + "}"), "gfx942", 16 * 48), expected);
}
