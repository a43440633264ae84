//! The checks for bugs in the source: each finds its bug, and is silent on the corrected twin.

use wavesmith::{
    Assembler, CodeObject, Compiler, Device, Emit, Error, Launch, Options, Report, Source, Target,
};

const CHIPS: [&str; 4] = ["gfx900", "gfx942", "gfx1100", "gfx1201"];

fn compiled(name: &str, source: &str, target: &Target) -> Vec<u8> {
    let output = Compiler::new().compile(&Source::new(name, source), target, &Options::new().instrument());
    output.unwrap_or_else(|error| panic!("{error}")).into_bytes()
}

/// The kernel gets `out` and `flags`, which are zeros, `fresh`, which is never written, and `one`.
fn launch(code: &[u8], [grid, block]: [u32; 2], races: bool, seed: u64) -> Result<Report, Error> {
    let mut device = Device::new();
    let module = device.load(code)?;
    let [out, flags, fresh] = [4100, 64, 4096].map(|size| device.allocate(size).unwrap());
    device.fill(out, 4100, &[0])?;
    device.fill(flags, 64, &[0])?;
    let launch = Launch::new().grid([grid, 1, 1]).block([block, 1, 1]).races(races).seed(seed);
    device.launch(&module, launch.pointer(out).pointer(flags).pointer(fresh).value(1i32.to_le_bytes()))
}

fn kernel(body: &str) -> String {
    format!(
        "struct Padded {{ char c; int i; double d; short s; }};
         __device__ __noinline__ int at(int *p, int i) {{ return p[i]; }}
         __constant__ int table[8] = {{1}}, next_table[8] = {{2}};
         #define LOAD(p, order, scope) __hip_atomic_load(p, __ATOMIC_##order, __HIP_MEMORY_SCOPE_##scope)
         #define STORE(p, x, order, scope) __hip_atomic_store(p, x, __ATOMIC_##order, __HIP_MEMORY_SCOPE_##scope)
         __global__ void k(int *out, int *flags, int *fresh, int one) {{ int t = threadIdx.x; {body} }}"
    )
}

#[track_caller]
fn is_clean(shape: [u32; 2], body: &str) {
    for chip in CHIPS {
        let code = compiled("k.hip", &kernel(body), &Target::new(chip).unwrap());
        for seed in 0..3 {
            launch(&code, shape, true, seed).unwrap_or_else(|error| panic!("{chip}: {body}\n{error}"));
        }
    }
}

/// In `template`, `«a|b»` is `a` in the kernel with the bug, and `b` in the corrected one.
#[track_caller]
fn finds(checks: &str, shape: [u32; 2], template: &str) {
    let (before, rest) = template.split_once('«').unwrap();
    let (choice, after) = rest.split_once('»').unwrap();
    let (faulty, corrected) = choice.split_once('|').unwrap();
    let needs_races = checks.contains("race") || checks.contains("missing") || checks.contains("return");
    for chip in CHIPS {
        let body = format!("{before}{faulty}{after}");
        let code = compiled("k.hip", &kernel(&body), &Target::new(chip).unwrap());
        let said =
            launch(&code, shape, needs_races, 0).map_or_else(|error| error.to_string(), |_| "nothing".into());
        assert!(
            checks.split(' ').any(|check| said.contains(&format!("[{check}]"))),
            "{chip}: {body}\n{said}"
        );
    }
    is_clean(shape, &format!("{before}{corrected}{after}"));
}

#[test]
fn uninitialised_values_are_stopped_at_stores_addresses_and_branches() {
    let lds = "__shared__ int s[64]; if (t < «63|64») s[t] = t; __syncthreads();";
    for use_ in ["out[t] = s[63 - t];", "out[s[63 - t] & 63] = 1;", "if (s[63 - t] == 5) out[0] = 1;"] {
        finds("uninitialised", [1, 64], &format!("{lds} {use_}"));
    }
    finds(
        "uninitialised",
        [1, 8],
        "int a[8]; for (int i = 0; i < «7|8» * one; i++) a[i] = i; out[t] = a[t];",
    );
    finds("uninitialised", [1, 8], "«|fresh[t] = t; __syncthreads();» out[t] = 0.5f * fresh[7 - t];");
    finds("uninitialised", [1, 8], "int x«| = 0»; if (t > one) x = 5; out[t] = x;");
    for use_ in ["x * 4", "x & 15", "x >> 31", "x / 2"] {
        finds("uninitialised", [1, 8], &format!("int x«| = 0»; if (t > one) x = t; out[t] = {use_};"));
    }
    finds("uninitialised", [2, 8], "atomicAdd(«fresh|out», 1);");
    finds("uninitialised", [1, 8], "int x«| = 0»; if (t > one) x = 5; out[2 * t] = t; out[2 * t + 1] = x;");
    finds("uninitialised", [1, 8], "int4 v; v.x = v.y = v.z = «|v.w =» t; ((int4 *)out)[t] = v;");
    finds("uninitialised", [1, 1], "out[0] = «fresh|flags»[blockIdx.x] > 3 ? 7 : 9;");
    finds(
        "uninitialised",
        [1, 64],
        "__shared__ int n; «|n = 0;» __syncthreads(); atomicAdd(&n, 1); __syncthreads(); out[t] = n;",
    );
}

#[test]
fn an_uninitialised_float_survives_conversions_and_clamps() {
    for use_ in
        ["s", "(unsigned)s", "(double)s", "__float_as_int(fmaxf(s, 0))", "fminf(fmaxf(s, 0), 1) * 255"]
    {
        let sum = "float s«| = 0»; for (int i = 0; i < 8; i++) s += flags[i];";
        finds("uninitialised", [1, 8], &format!("{sum} out[t] = {use_};"));
    }
    finds(
        "uninitialised",
        [1, 8],
        "float m«| = 0»; for (int i = 0; i < 8; i++) m = fmaxf(m, flags[i]); out[t] = m;",
    );
}

#[test]
fn padding_and_values_that_are_dropped_are_no_fault() {
    is_clean(
        [1, 8],
        "__shared__ Padded s[8]; s[t].c = s[t].i = s[t].d = s[t].s = t; __syncthreads(); ((Padded *)out)[t] = s[7 - t];",
    );
    is_clean([1, 8], "Padded p; p.c = p.i = p.d = p.s = t; ((Padded *)out)[t] = p;");
    is_clean([1, 8], "struct Bits { int a : 3, b : 9, c; } v; v.a = 1; v.b = v.c = t; ((Bits *)out)[t] = v;");
    is_clean(
        [1, 8],
        "struct Tagged { int tag; union { int i; float f[3]; }; } v; v.tag = v.i = t; ((Tagged *)out)[t] = v;",
    );
    is_clean(
        [1, 64],
        "__shared__ int s[64]; if (t & 1) s[t] = t; __syncthreads(); int x = s[t ^ 2]; out[t] = t & 1 ? x * 3 : 0;",
    );
    is_clean(
        [1, 8],
        "struct Bits { int a : 3, b : 9; } *bits = (Bits *)fresh; bits[t].a = t; __syncthreads(); out[t] = bits[7 - t].a;",
    );
}

#[test]
fn a_member_is_not_taken_for_padding_nor_padding_for_a_member() {
    finds("uninitialised", [1, 8], "Padded p; p.c = p.i = p.d = «|p.s =» t; ((Padded *)out)[t] = p;");
    finds(
        "uninitialised",
        [1, 8],
        "typedef int four __attribute__((ext_vector_type(4))); four v; v.x = v.y = v.z = «|v.w =» t; ((four *)out)[t] = v;",
    );
    is_clean([1, 8], "union Uneven { char c; double d[3]; } v; v.c = t; ((Uneven *)out)[t] = v;");
    let aligned =
        "struct alignas(64) Line { int a, b; }; __shared__ Line s[8]; s[t].a = s[t].b = t; __syncthreads();
   ((Line *)out)[t] = s[7 - t];";
    is_clean([1, 8], aligned);
    for chip in CHIPS {
        let code = Compiler::new().compile(
            &Source::new("k.hip", &kernel(aligned)),
            &Target::new(chip).unwrap(),
            &Options::new(),
        );
        launch(code.unwrap().bytes(), [1, 8], false, 0).unwrap_or_else(|error| panic!("{chip}: {error}"));
    }
}

#[test]
fn bounds_follow_a_pointer_through_calls_choices_and_memory() {
    let arrays = "__shared__ int a[64], b[64], c[64]; a[t] = b[t] = c[t] = t; __syncthreads(); flags[0] = b[0] + c[0];";
    for read in [
        "out[t] = at(a, t «+|^» one);",
        "out[t] = (t & one ? a : b)[t «+|^» one];",
        "__shared__ int *p[2]; p[0] = a; p[1] = b; __syncthreads(); out[t] = p[t & 1][t «+|^» one];",
    ] {
        finds("out-of-bounds", [1, 64], &format!("{arrays} {read}"));
    }
    is_clean([1, 64], &format!("{arrays} out[t] = (t & one ? a + 64 : b + 64)[-1 - t];"));
    finds("out-of-bounds", [1, 8], "out[t] = table[t «+|^» one] + next_table[t];");
}

#[test]
fn waves_must_meet_at_the_same_barrier_unless_it_is_bare() {
    let split = |limit: &str, barrier: &str| {
        format!("if (t < {limit} * one) {{ out[t] = 1; {barrier}(); }} else {{ {barrier}(); fresh[t] = 2; }}")
    };
    finds("divergent-barrier", [1, 128], &split("«64|128»", "__syncthreads"));
    is_clean([1, 128], &split("64", "__builtin_amdgcn_s_barrier"));
}

#[test]
fn a_load_races_only_if_its_value_is_used() {
    let load = r#"int x = out[t % 64]; asm volatile("" : "+v"(x));"#;
    let update = "if (t < 64 * one) out[t] = x + 1;";
    finds("global-race", [1, 256], &format!("{load} {update} fresh[t] = t < «65|64» * one ? x : t;"));
    for use_ in ["fresh[t] = 3 * x;", "if (x == 77) fresh[t] = 1;", "fresh[t + 256 * (x & 1)] = 1;"] {
        finds("global-race", [1, 256], &format!("{load} {update} «{use_}|»"));
    }
}

#[test]
fn atomic_loads_and_stores_do_not_race() {
    let shared = "__shared__ int n; if (!t) n = 0; __syncthreads();";
    finds(
        "lds-race",
        [1, 256],
        &format!("{shared} atomicMax(&n, t); out[t] = «n|LOAD(&n, RELAXED, WORKGROUP)»;"),
    );
    is_clean(
        [1, 256],
        &format!("{shared} STORE(&n, t, RELAXED, WORKGROUP); out[t] = LOAD(&n, RELAXED, WORKGROUP);"),
    );
    is_clean([4, 64], "STORE(flags, t + blockIdx.x, RELAXED, AGENT);");
    finds(
        "global-race",
        [1, 128],
        "out[t] = t; «|__syncthreads();» fresh[t] = __builtin_nontemporal_load(out + 127 - t);",
    );
}

#[test]
fn on_gfx12_an_atomic_reaches_only_as_far_as_its_scope() {
    let body = "__hip_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);";
    let code = compiled("k.hip", &kernel(body), &Target::new("gfx1201").unwrap());
    assert!(launch(&code, [2, 1], true, 0).unwrap_err().to_string().contains("[global-race]"));
}

#[test]
fn lanes_that_store_different_floats_are_always_reported() {
    let store = |value: &str| format!("__shared__ float s; s = {value}; __syncthreads(); out[t] = s;");
    finds("lds-race", [1, 32], &store("1000 + «t|one» * 0.01f"));
    let by_wave = store("1 + t / 64 * 1e-6f");
    let code = compiled("k.hip", &kernel(&by_wave), &Target::new("gfx942").unwrap());
    assert!(launch(&code, [1, 128], true, 0).unwrap_err().to_string().contains("[lds-race]"));
    let code = compiled("k.hip", &kernel(&store("1 + t * 1e-7f")), &Target::new("gfx942").unwrap());
    assert!(launch(&code, [1, 32], true, 0).unwrap().warnings()[0].to_string().contains("[rounding-race]"));
}

#[test]
fn a_buffer_has_exact_bounds() {
    finds("out-of-bounds", [1, 1], "int *x = out + t + «1024|1023» * one; flags[0] = x[1] - x[0];");
}

#[test]
fn each_lds_and_private_variable_has_its_own_bounds() {
    let both = "__shared__ int a[64], b[64]; a[t] = b[t] = t; __syncthreads();";
    finds("out-of-bounds", [1, 64], &format!("{both} out[t] = a[t «+ one|^ one»] + b[t];"));
    finds(
        "out-of-bounds",
        [1, 64],
        &format!(
            "{both} int *p = a + t % 8, x = 0; for (int i = 0; i < «9|8» * one; i++, p += 8) x += *p; out[t] = x + b[t];"
        ),
    );
    finds(
        "out-of-bounds",
        [1, 4],
        "int a[4] = {}, b[4] = {}; a[t «+ one|»] = 1; b[t] = 2; out[t] = a[one] + b[one];",
    );
}

#[test]
fn each_local_argument_has_its_own_bounds() {
    let source = "kernel void k(local int *a, local int *b, int at) { a[at] = 1; b[0] = 2; }";
    let code = compiled("k.cl", source, &Target::new("gfx942").unwrap());
    let run = |second: u32, at: i32| Launch::new().local(40).local(second).value(at.to_le_bytes()).run(&code);
    assert!(run(4, 9).is_ok() && run(65536 - 48, 9).is_ok());
    for at in [10, 12] {
        assert!(run(64, at).unwrap_err().to_string().contains("[out-of-bounds]"));
    }
}

#[test]
fn a_barrier_needs_every_work_item() {
    finds("divergent-barrier", [1, 128], "out[t] = t; if («t|1» & one) __syncthreads(); out[t] += 1;");
    finds(
        "divergent-barrier",
        [1, 256],
        "for (int i = 0; i < «t / 64|2» + one; i++) __syncthreads(); out[t] = 1;",
    );
    finds("barrier-after-return", [1, 128], "if (t >= «100|128» * one) return; __syncthreads(); out[t] = 1;");
}

#[test]
fn races_are_found_in_both_memories() {
    finds(
        "lds-race",
        [1, 256],
        "__shared__ int s[256]; s[t] = 0; __syncthreads(); s[t] = t; «|__syncthreads();» out[t] = s[255 - t];",
    );
    finds(
        "lds-race",
        [1, 256],
        "__shared__ int n; if (!t) n = 0; «|__syncthreads();» atomicAdd(&n, t); __syncthreads(); out[t] = n;",
    );
    finds("global-race", [1, 256], "out[t] = t; «|__syncthreads();» out[256 + t] = out[255 - t];");
    finds("global-race", [4, 1], "«out[t] += one|atomicAdd(out, one)»;");
    finds("global-race", [1, 8], "out[«0|t»] = t;");
    finds("global-race", [1, 8], "«out[t / 2] += one|atomicAdd(&out[t / 2], one)»;");
    finds("global-race", [2, 64], "((char *)out)[2 * t + «0|blockIdx.x»] = 1 + blockIdx.x;");
}

#[test]
fn a_race_is_named_rather_than_what_comes_of_it() {
    finds("lds-race", [1, 256], "__shared__ int s[256]; s[t] = t; «|__syncthreads();» out[t] = s[255 - t];");
    finds(
        "lds-race",
        [1, 256],
        "__shared__ int s[256]; s[t] = t; «|__syncthreads();» out[s[255 - t] & 255] = 1;",
    );
    finds("global-race", [1, 256], "fresh[t] = t; «|__syncthreads();» out[t] = fresh[255 - t];");
    finds("global-race", [4, 1], "int i = «flags[0]++|atomicAdd(flags, 1)»; out[i] = 1;");
}

#[test]
fn an_uninitialised_value_with_no_race_behind_it_stays_a_fault() {
    for use_ in ["out[t] = s[t];", "out[s[t]] = 1;", "out[t] = s[t]; while (one) out[t]++;"] {
        let body = format!("__shared__ int s[128]; if (t) s[t] = t; __syncthreads(); {use_}");
        let code = compiled("k.hip", &kernel(&body), &Target::new("gfx942").unwrap());
        let said = launch(&code, [1, 128], true, 0).unwrap_err().to_string();
        assert!(said.contains("[uninitialised]"), "{body}\n{said}");
    }
}

#[test]
fn volatile_does_not_make_an_update_atomic() {
    let declared = "volatile int *sum = out, *turn = flags;";
    finds("global-race", [4, 64], &format!("{declared} if (!t) «*sum += one|atomicAdd(out, one)»;"));
    is_clean(
        [4, 1],
        &format!(
            "{declared} while (*turn != blockIdx.x) {{}} __threadfence(); *sum += one; __threadfence(); *turn += 1;"
        ),
    );
}

#[test]
fn a_function_that_ends_without_a_result_gives_an_uninitialised_one() {
    finds("uninitialised", [1, 8], "out[t] = [](int x) -> int { if (x < 7) return x; «|return 0;» }(t);");
}

#[test]
fn a_correct_lock_is_no_race() {
    let locked = |lock: &str, counter: &str, fence: &str| {
        format!(
            "if (t % 64 == 0) {{ «|while (atomicCAS({lock}, 0, 1)) {{}}» {fence}(); {counter} += one; {fence}(); atomicExch({lock}, 0); }}"
        )
    };
    finds(
        "global-race missing-release missing-acquire",
        [3, 128],
        &locked("flags", "out[t % 64]", "__threadfence"),
    );
    let shared = "__shared__ int lock, n; if (!t) lock = n = 0; __syncthreads();";
    finds(
        "lds-race",
        [1, 256],
        &format!("{shared} {} __syncthreads(); out[t] = n;", locked("&lock", "n", "__threadfence_block")),
    );
    is_clean(
        [1, 128],
        &format!(
            "{shared} if (!t) {{ n = 5; STORE(&lock, 1, RELEASE, WORKGROUP); }}
         if (t == 64) {{ while (!LOAD(&lock, ACQUIRE, WORKGROUP)) {{}} out[0] = n; }}"
        ),
    );
}

#[test]
fn the_last_workgroup_needs_both_fences() {
    let sum = |release: &str, acquire: &str| {
        format!(
            "__shared__ bool last; out[64 * blockIdx.x + t] = t; {release} __syncthreads();
             if (!t) last = atomicAdd(flags, 1) == gridDim.x - 1;
             __syncthreads();
             if (last) {{ {acquire} int x = 0; for (int i = 0; i < 4 * one; i++) x += out[64 * i + t]; out[512 + t] = x; }}"
        )
    };
    finds("missing-acquire", [4, 64], &sum("__threadfence();", "«|__threadfence();»"));
    is_clean(
        [4, 64],
        "float *f = (float *)out, old = *f, seen; do { seen = old; old = atomicCAS(f, seen, seen + 1); } while (old != seen);",
    );
}

/// One wave stores data and sets a flag, and another waits for the flag and loads the data.
fn message_passing(scope: &str) -> String {
    format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %flag, ptr addrspace(1) %fresh, i32 %one) {{
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %wave = lshr i32 %item, 6
  %role = add i32 %group, %wave
  %lane = and i32 %item, 63
  %data = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %is_first = icmp eq i32 %lane, 0
  br i1 %is_first, label %start, label %end
start:
  %writes = icmp eq i32 %role, 1
  br i1 %writes, label %write, label %spin
write:
  store i32 42, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("{scope}") release, align 4
  br label %end
spin:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("{scope}") acquire, align 4
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %read, label %spin
read:
  %value = load i32, ptr addrspace(1) %data
  store i32 %value, ptr addrspace(1) %fresh
  br label %end
end:
  ret void
}}"#
    )
}

/// The lines of a listing that make the release and the acquire: each cache operation, and the wait before the flag.
fn ordering_lines(lines: &[&str]) -> Vec<usize> {
    let has = |index: usize, words: &[&str]| words.iter().any(|word| lines[index].contains(word));
    let caches = ["_inv ", "buffer_gl0_inv", "buffer_gl1_inv", "buffer_wbl2", "buffer_wbinvl1"];
    let waits_for_stores = ["vmcnt(0)", "s_waitcnt_vscnt", "s_wait_storecnt"];
    let next_access =
        |index| (index..lines.len()).find(|&at| has(at, &["_store", "_load"]) && !has(at, &["s_wait"]));
    let last_access = |index| (0..index).rfind(|&at| has(at, &["_store", "_load"]) && !has(at, &["s_wait"]));
    let is_between_stores = |index| {
        [last_access(index), next_access(index)].iter().all(|at| at.is_some_and(|at| has(at, &["_store"])))
    };

    (0..lines.len())
        .filter(|&index| has(index, &caches) || has(index, &waits_for_stores) && is_between_stores(index))
        .collect()
}

#[test]
fn our_message_passing_works_on_every_chip_and_needs_each_cache_operation_and_wait() {
    let mut deleted = 0;
    for target in Target::all() {
        for (scope, shape) in [("workgroup", [1, 128]), ("agent", [2, 1]), ("", [2, 1])] {
            let name = format!("{target} at scope '{scope}'");
            let text = message_passing(scope);
            let code = Compiler::new()
                .compile(&Source::new("k.ll", &text), &target, &Options::new())
                .unwrap()
                .into_bytes();
            launch(&code, shape, true, 0).unwrap_or_else(|error| panic!("{name}: {error}"));
            // What only the host could observe is not modelled.
            if scope.is_empty() {
                continue;
            }
            let listing = CodeObject::read(&code).unwrap().listing();
            let lines = Vec::from_iter(listing.lines());
            for index in ordering_lines(&lines) {
                let text = [&lines[..index], &["s_nop 0"], &lines[index + 1..]].concat().join("\n");
                let broken =
                    Assembler::new(&target).assemble(&Source::new("k.s", &text), Emit::CodeObject).unwrap();
                let said = launch(broken.bytes(), shape, true, 0).map_or_else(
                    |error| error.to_string(),
                    |report| report.warnings().iter().map(ToString::to_string).collect(),
                );
                assert!(
                    said.contains("[missing-") || said.contains("[cache-operation-order]"),
                    "{name} runs without `{}`: {said}\n{listing}",
                    lines[index]
                );
                deleted += 1;
            }
        }
    }
    assert!(deleted > 150, "{deleted}");
}
