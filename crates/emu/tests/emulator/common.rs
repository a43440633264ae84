//! Builds small kernels from assembly and runs them.

use wavesmith_asm::Settings;
use wavesmith_emu::{Argument, Check, Error, Fault, FaultKind, Launch, Level, Policy, Report};
use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Generation, Target};
use wavesmith_support::{Loc, Sources};

/// A kernel with one buffer. Its body finds the buffer in `s[2:3]`, the work-item's number in `v0`,
/// four times that in `v1`, and the workgroup's number in `s6`.
#[derive(Clone)]
pub struct Kernel {
    pub target: Target,
    pub body: String,
    /// Code at the very entry.
    pub prologue: String,
    /// More lines for the kernel descriptor.
    pub directives: String,
    pub grid: u32,
    pub block: u32,
    pub words: Vec<u32>,
}

pub const BUFFER_WORDS: usize = 1024;
/// Makes a resource for the whole buffer in `s[20:23]`.
pub const RESOURCE: &str = "s_mov_b64 s[20:21], s[2:3]\ns_mov_b32 s22, 4096\ns_mov_b32 s23, 0x31027000";

impl Kernel {
    /// `cpu` may end in `/64` for that wave size. In `body`, `|` also ends a line.
    pub fn new(cpu: &str, body: &str) -> Self {
        let (cpu, mattr) = cpu.strip_suffix("/64").map_or((cpu, ""), |cpu| (cpu, "+wavefrontsize64"));
        let target = Target::new(cpu, mattr).unwrap();
        let body = body.replace(" | ", "\n");
        let block = target.wave_size();
        Self {
            target,
            body,
            prologue: String::new(),
            directives: String::new(),
            grid: 1,
            block,
            words: vec![0; BUFFER_WORDS],
        }
    }

    pub fn shape(self, grid: u32, block: u32) -> Self {
        Self { grid, block, ..self }
    }

    pub fn directive(self, line: &str) -> Self {
        Self { directives: format!("{}{line}\n", self.directives), ..self }
    }

    pub fn code_object(&self) -> Vec<u8> {
        let Self { target, body, prologue, directives, .. } = self;
        let gfx12 = target.generation() >= Generation::Gfx12;
        let (workgroup, wait) =
            if gfx12 { ("ttmp9", "s_wait_kmcnt 0") } else { ("s2", "s_waitcnt lgkmcnt(0)") };
        let mut defaults = vec![".amdhsa_group_segment_fixed_size 1024", ".amdhsa_float_denorm_mode_32 3"];
        if target.has(Feature::Gfx90aInsts) {
            defaults.extend([".amdhsa_accum_offset 64", ".amdhsa_next_free_vgpr 96"]);
        } else {
            defaults.push(".amdhsa_next_free_vgpr 64");
        }
        if target.generation() >= Generation::Gfx10 {
            defaults.push(
                [".amdhsa_wavefront_size32 0", ".amdhsa_wavefront_size32 1"]
                    [usize::from(target.wave_size() == 32)],
            );
        }
        defaults.retain(|line| !directives.contains(line.split(' ').next().unwrap()));
        let defaults = defaults.join("\n");
        let lanes = target.wave_size();
        let text = format!(
            "
.text
.globl k
.p2align 8
.type k,@function
k:
{prologue}
s_mov_b32 s6, {workgroup}
s_load_dwordx2 s[2:3], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
{wait}
s_nop 4
{body}
s_endpgm
.Lend:
.size k, .Lend-k
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_sgpr 32
{defaults}
{directives}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: {lanes}
    .sgpr_count: 32
    .vgpr_count: 64
    .max_flat_workgroup_size: 1024
    .args:
      - .offset: 0
        .size: 8
        .value_kind: global_buffer
.end_amdgpu_metadata
"
        );
        assemble(&text, target, Os::Hsa)
    }

    /// Returns the buffer afterwards. `launch` gives the options.
    pub fn launch(&self, launch: Launch) -> Result<(Vec<u32>, Report), Error> {
        let mut bytes: Vec<u8> = self.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let Launch { seed, max_steps, races, policy, threads, trace, profile, cluster, .. } = launch;
        let launch = Launch {
            grid: [self.grid, 1, 1],
            block: [self.block, 1, 1],
            arguments: vec![Argument::Buffer(&mut bytes)],
            trace: trace.map(|trace| trace as _),
            seed,
            max_steps,
            races,
            policy,
            threads,
            profile,
            cluster,
            ..Launch::default()
        };
        let report = wavesmith_emu::run(&self.code_object(), launch)?;
        Ok((bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect(), report))
    }

    #[track_caller]
    pub fn run(&self) -> (Vec<u32>, Report) {
        self.launch(strict()).unwrap_or_else(|error| panic!("{}\n{}\n{error}", self.target, self.body))
    }

    #[track_caller]
    pub fn fault_with(&self, launch: Launch) -> Fault {
        match self.launch(launch) {
            Err(Error::Fault(fault)) => *fault,
            other => {
                panic!("{}\n{}\nexpected a fault, got {:?}", self.target, self.body, other.map(|it| it.1))
            }
        }
    }

    #[track_caller]
    pub fn fault(&self) -> Fault {
        self.fault_with(strict())
    }
}

pub fn strict() -> Launch<'static> {
    Launch { policy: Policy::STRICT, ..Launch::default() }
}

/// A strict launch with one check off.
pub fn allowing(check: Check) -> Launch<'static> {
    let mut launch = strict();
    launch.policy.allow_named(check.name()).unwrap();
    launch
}

/// The two kernels that `template` stands for: `{a}` is nothing and then `a`, `{a/b}` is `a` and then `b`.
pub fn twins(template: &str) -> [String; 2] {
    let (before, rest) = template.split_once('{').unwrap();
    let (choice, after) = rest.split_once('}').unwrap();
    let (faulty, corrected) = choice.split_once('/').unwrap_or(("", choice));
    [faulty, corrected].map(|part| format!("{before}{part}{after}"))
}

/// On each of `cpus`, the first twin faults in this way and the second runs. The fault goes once
/// its check is allowed.
#[track_caller]
pub fn catches(kind: FaultKind, cpus: &str, message: &str, template: &str) {
    let [faulty, corrected] = twins(template);
    for cpu in cpus.split(' ') {
        let fault = Kernel::new(cpu, &faulty).fault();
        assert!(fault.kind == kind && fault.message.contains(message), "{cpu}: {faulty}\n{fault}");
        if fault.check.entry().level != Level::Stop
            && let Err(Error::Fault(next)) = Kernel::new(cpu, &faulty).launch(allowing(fault.check))
        {
            assert_ne!(next.check, fault.check, "{cpu}: {faulty}");
        }
        Kernel::new(cpu, &corrected).run();
    }
}

/// `first` and `second` need exactly `states` wait states between them.
#[track_caller]
pub fn needs(cpus: &str, states: u32, first: &str, second: &str) {
    let nops = |count: u32| "s_nop 0\n".repeat(count as usize);
    let template = format!("{first}\n{{{}/{}}}{second}", nops(states - 1), nops(states));
    catches(FaultKind::Hazard, cpus, &format!("needs {states} wait state"), &template);
}

/// What each lane has in `v2` after `body`.
#[track_caller]
pub fn lanes(cpu: &str, body: &str) -> Vec<u32> {
    lanes_of(Kernel::new(cpu, body))
}

#[track_caller]
pub fn lanes_of(mut kernel: Kernel) -> Vec<u32> {
    kernel.body += "\ns_nop 15\ns_nop 7\n";
    kernel.body += &match kernel.target.generation() >= Generation::Gfx9 {
        true => "global_store_dword v1, v2, s[2:3]".into(),
        false => format!("{RESOURCE}\nbuffer_store_dword v2, v1, s[20:23], 0 offen"),
    };
    kernel.run().0[..kernel.block as usize].to_vec()
}

pub fn assemble(text: &str, target: &Target, os: Os) -> Vec<u8> {
    let mut sources = Sources::default();
    let base = sources.add("k.s".into(), text.as_bytes().into(), Loc::NONE).unwrap().base;
    let assembly = wavesmith_asm::assemble(&mut sources, base, &Settings::new(*target, os)).unwrap();
    if let Some(error) = assembly.errors.first() {
        let rest = sources.find(error.loc).map_or("", |(_, offset)| &text[offset..]);
        panic!("{target}: {error}: {}", rest.lines().next().unwrap_or_default());
    }
    if os == Os::Hsa { assembly.object.write_hsaco().unwrap() } else { assembly.object.write_relocatable() }
}
