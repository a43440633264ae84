//! Every check, once: its name, what triggers it and what avoids it. `docs/checks.md` is made from this.
//!
//! The chips are for the reader. The code that applies a check asks the target about its features.

use super::entry::{Entry, FaultKind, Level};

checks! {
    "Waits and barriers" {
        MissingWait("missing-wait", MissingWait, Fault) {
            chips: "all",
            triggered_by: "touching a register that a load may still write",
            mitigated_by: "a wait that covers the load. Vector memory and LDS each return in order; scalar \
                loads, and on gfx9 flat accesses to LDS, need a wait for zero. On gfx12 even another \
                vector load must wait. A load to LDS counts in `vmcnt` alone",
            source: "AMD's ISA manuals, llvm/llvm-project#179305",
        }
        HalfLoadWait("half-load-wait", MissingWait, Fault) {
            chips: "gfx11, gfx12",
            triggered_by: "the vector ALU, or another kind of memory, touching one half of a VGPR while a load \
                writes the other",
            mitigated_by: "a wait as for the whole register",
            source: "llvm/llvm-project#157795, llvm/llvm-project#165587, llvm/llvm-project#194477",
        }
        LateRead("late-read", MissingWait, Fault) {
            chips: "all",
            triggered_by: "writing `exec` or a source of an export or a GDS instruction; on gfx6, a store's \
                data too",
            mitigated_by: "a wait on `expcnt`",
            source: "AMD's ISA manuals",
        }
        LdsWriteAtBarrier("lds-write-at-barrier", MissingWait, Fault) {
            chips: "all",
            triggered_by: "arriving at a barrier with an LDS write outstanding",
            mitigated_by: "a wait for the write",
            source: "llvm/llvm-project#159282",
        }
        LdsReadAtBarrier("lds-read-at-barrier", MissingWait, Fault) {
            chips: "all",
            triggered_by: "writing LDS that another wave's outstanding read from before the barrier covers",
            mitigated_by: "a wait for the read before the barrier",
            source: "what LLVM's code avoids",
        }
        GlobalAccessAtBarrier("global-access-at-barrier", MissingWait, Fault) {
            chips: "gfx10 and later in WGP mode",
            triggered_by: "an access to global memory that conflicts with one that another wave left \
                outstanding at the barrier",
            mitigated_by: "a wait for that access before the barrier",
            source: "what LLVM's code avoids",
        }
        XnackBarrier("xnack-barrier", MissingWait, Fault) {
            chips: "before gfx90a, with XNACK not off",
            triggered_by: "arriving at a barrier with a vector memory access outstanding",
            mitigated_by: "a wait for the access",
            source: "what LLVM's code avoids",
        }
        BarrierSccWait("barrier-scc-wait", MissingWait, Fault) {
            chips: "gfx12",
            triggered_by: "reading `scc` after `s_barrier_signal_isfirst`",
            mitigated_by: "a wait for `kmcnt` to be zero, or `s_barrier_wait`",
            source: "llvm/llvm-project#157843",
        }
        LdsLoadWait("lds-load-wait", MissingWait, Fault) {
            chips: "chips with loads to LDS",
            triggered_by: "any wave reading bytes that a load to LDS fills",
            mitigated_by: "a wait by the loading wave: on `vmcnt`, or on gfx1250 on `asynccnt` or `tensorcnt`",
            source: "llvm/llvm-project#170660",
        }
        LdsLoadOvertakes("lds-load-overtakes", MissingWait, Fault) {
            chips: "chips with loads to LDS",
            triggered_by: "a load to LDS of bytes that an outstanding LDS access of the same wave touches",
            mitigated_by: "a wait on `lgkmcnt` before the load",
            source: "llvm/llvm-project#220288",
        }
        WriteBackWait("write-back-wait", MissingWait, Warning) {
            chips: "gfx90a to gfx950, gfx12",
            triggered_by: "a store or an atomic while `buffer_wbl2` or `global_wb` is outstanding",
            mitigated_by: "a wait for the write-back",
            source: "llvm/llvm-project#178316, llvm/llvm-project#135340",
        }
        InvalidateAtRelease("invalidate-at-release", MissingWait, Warning) {
            chips: "gfx12",
            triggered_by: "a barrier, or the store after a `global_wb`, while an earlier `global_inv` of device \
                or system scope is outstanding",
            mitigated_by: "a wait on `loadcnt` at the release",
            source: "llvm/llvm-project#135340",
        }
        StaleScalarLoad("stale-scalar-load", StaleScalarLoad, Fault) {
            chips: "all",
            triggered_by: "a scalar load of a word that the dispatch has written, other than by compare-and-swap",
            mitigated_by: "bypassing or invalidating the scalar cache",
            source: "AMD's ISA manuals",
        }
        }
    "Bugs in the source" {
        Uninitialised("uninitialised", Uninitialised, Fault) {
            chips: "all",
            triggered_by: "a value from a register, LDS, private memory or an allocation that was never written \
                reaching global memory, an address or a branch",
            mitigated_by: "initialising it. It may be copied among registers, LDS and private memory, and \
                stored as a struct's padding",
            source: "C++ and OpenCL C",
        }
        DivergentBarrier("divergent-barrier", Race, Fault) {
            chips: "all",
            triggered_by: "lanes or waves that skip a barrier, and then reach another or run the same write \
                as those that did not skip it; in instrumented code also waves that meet at different barriers",
            mitigated_by: "moving the barrier out of the condition",
            source: "HIP and OpenCL C",
        }
        BarrierAfterReturn("barrier-after-return", Race, Warning) {
            chips: "all; a fault with `--races`",
            triggered_by: "a barrier that some work-items never reach, because they have returned. AMD's \
                hardware tolerates it, and the languages do not",
            mitigated_by: "returning after the last barrier",
            source: "HIP and OpenCL C",
        }
        LdsRace("lds-race", Race, Fault) {
            chips: "all, with `--races`",
            triggered_by: "two waves using one byte of LDS, one of them writing, unless both store the same \
                value or both use atomics; or two lanes of a store giving it different values",
            mitigated_by: "a barrier, a lock or a flag between them",
            source: "LLVM's AMDGPU memory model",
        }
        RoundingRace("rounding-race", Race, Advice) {
            chips: "all, with `--races`",
            triggered_by: "lanes of one store giving a word of LDS floats that differ only in their last 10 bits, \
                as when each has combined the same terms in its own order. The language does not say which is kept",
            mitigated_by: "letting one lane store the result",
            source: "LLVM's AMDGPU memory model",
        }
        GlobalRace("global-race", Race, Fault) {
            chips: "all, with `--races`",
            triggered_by: "the same in global memory, also between workgroups",
            mitigated_by: "atomics of a scope that has both waves, or a barrier, a lock or a flag between them",
            source: "LLVM's AMDGPU memory model",
        }
        MissingRelease("missing-release", Race, Fault) {
            chips: "all, with `--races`",
            triggered_by: "a load of what a wave on another compute unit has stored, if that wave signalled \
                before a wait had covered the store, or on gfx942 and gfx950 before a write-back had",
            mitigated_by: "a release, or a fence before the signal, of a scope that has both waves",
            source: "LLVM's AMDGPU memory model",
        }
        MissingAcquire("missing-acquire", Race, Fault) {
            chips: "all, with `--races`",
            triggered_by: "such a load through a cache that has not been invalidated since the signal arrived",
            mitigated_by: "an acquire, or a fence after the signal, of a scope that has both waves",
            source: "LLVM's AMDGPU memory model",
        }
    }
    "Addresses, registers and exports" {
        OutOfBounds("out-of-bounds", BadAccess, Fault) {
            chips: "all",
            triggered_by: "an access that leaves its buffer, the LDS allocation, the range of GDS in `m0` or \
                the lane's scratch, or a store to read-only memory",
            mitigated_by: "staying inside. A load may overrun to the end of its aligned 16 bytes (a scalar \
                load, of its own size) and an atomic to the end of its word, because compilers widen \
                them. The excess may not reach global memory, an address or a branch. A load to LDS may aim beyond all the LDS of the chip, which masks it",
            source: "AMD's ISA manuals",
        }
        UseAfterFree("use-after-free", BadAccess, Fault) {
            chips: "all",
            triggered_by: "an access, a copy or a fill in an allocation that has been freed, or in a module that \
                has been unloaded",
            mitigated_by: "freeing it later",
            source: "HIP's runtime API",
        }
        BadFree("bad-free", BadAccess, Stop) {
            chips: "all",
            triggered_by: "freeing an allocation twice, or freeing an address at which none starts",
            mitigated_by: "freeing each allocation once",
            source: "HIP's runtime API",
        }
        HostCall("host-call", Unimplemented, Stop) {
            chips: "all",
            triggered_by: "a malformed call to the host, or one for a service other than printing and memory",
            mitigated_by: "nothing",
            source: "what ROCm's device library does",
        }
        MisalignedAtomic("misaligned-atomic", BadAccess, Fault) {
            chips: "all",
            triggered_by: "an atomic that is not aligned to its size",
            mitigated_by: "aligning it",
            source: "AMD's ISA manuals",
        }
        PrivateAtomic64("private-atomic64", BadAccess, Fault) {
            chips: "all",
            triggered_by: "a 64-bit flat atomic on private memory",
            mitigated_by: "testing the pointer, and using a load and a store there",
            source: "the RDNA3 manual, llvm/llvm-project#109407, llvm/llvm-project#109410",
        }
        MisalignedAccess("misaligned-access", BadAccess, Fault) {
            chips: "before gfx9; gfx1010 to gfx1013 in WGP mode",
            triggered_by: "a wide LDS access that is not aligned to its size; before gfx9 any unaligned LDS or \
                scratch access, and on gfx6 a global one too",
            mitigated_by: "splitting the access",
            source: "what LLVM's code avoids",
        }
        LdsLimit("lds-limit", BadAccess, Fault) {
            chips: "before gfx9",
            triggered_by: "an LDS access beyond the limit in `m0`",
            mitigated_by: "setting `m0` to -1",
            source: "AMD's ISA manuals",
        }
        NegativeBase("negative-base", BadAccess, Fault) {
            chips: "before gfx9",
            triggered_by: "a negative base of a scratch access, or on gfx6 of an LDS access",
            mitigated_by: "adding the offset to the base first",
            source: "what LLVM's code avoids",
        }
        FlatScratchSetup("flat-scratch-setup", BadAccess, Fault) {
            chips: "chips on which the kernel sets up `flat_scratch`",
            triggered_by: "a flat or scratch access to private memory",
            mitigated_by: "setting `flat_scratch` to the wave's base first",
            source: "AMD's ISA manuals",
        }
        RegisterCount("register-count", BadRegister, Fault) {
            chips: "all",
            triggered_by: "a VGPR, an AGPR or up to gfx9 an SGPR beyond the descriptor's count, also through \
                `m0`. `vcc` and `flat_scratch` count there too",
            mitigated_by: "allocating more",
            source: "AMD's ISA manuals",
        }
        ExportOrder("export-order", Deadlock, Fault) {
            chips: "all, in shaders",
            triggered_by: "exporting a target twice, exporting after `done`, or ending without it",
            mitigated_by: "one export to each target, with `done` on the last",
            source: "AMD's ISA manuals",
        }
    }
    "Forms that some chips get wrong" {
        DualIssueParity("dual-issue-parity", Hazard, Warning) {
            chips: "gfx11",
            triggered_by: "the halves of a dual-issue pair reading one source slot from two VGPRs of equal \
                parity",
            mitigated_by: "pairing only where the parities differ",
            source: "llvm/llvm-project#220348",
        }
        DualIssueOverwrite("dual-issue-overwrite", Hazard, Warning) {
            chips: "gfx12",
            triggered_by: "the first half of a dual-issue pair overwriting a source of the second",
            mitigated_by: "swapping the halves, or not pairing them",
            source: "the RDNA4 manual, section 7.8",
        }
        PackedFmaHighBroadcast("pk-fma-high-broadcast", Hazard, Warning) {
            chips: "gfx950",
            triggered_by: "`v_pk_fma_f32` with `op_sel:[0,1,0]`, which sometimes loses its low lane",
            mitigated_by: "another form",
            source: "ROCm/rocMLIR#2459",
        }
        MixInlineConstant("mix-inline-constant", Hazard, Fault) {
            chips: "chips with `v_fma_mix` or `v_mad_mix`",
            triggered_by: "an inline constant as an f32 source whose value differs if it is read as a half: \
                1/(2 pi), or an integer from 1 to 64",
            mitigated_by: "a register or a literal",
            source: "what LLVM's code avoids",
        }
        Shift64LastVgpr("shift64-last-vgpr", Hazard, Fault) {
            chips: "gfx90a to gfx950",
            triggered_by: "a 64-bit shift whose count is the last VGPR that the wave owns",
            mitigated_by: "copying the count elsewhere, or owning more VGPRs",
            source: "llvm/llvm-project#183839",
        }
        Mad64Overlap("mad64-overlap", Hazard, Fault) {
            chips: "gfx1100 to gfx1103",
            triggered_by: "a 64-bit multiply-add that overwrites its sources",
            mitigated_by: "another destination",
            source: "what LLVM's code avoids",
        }
        SgprInit("sgpr-init", Hazard, Fault) {
            chips: "gfx802, gfx805",
            triggered_by: "a descriptor with other than 96 SGPRs",
            mitigated_by: "allocating 96",
            source: "what LLVM's code avoids",
        }
        MfmaConstant("mfma-constant", Hazard, Fault) {
            chips: "gfx908",
            triggered_by: "an MFMA that adds a constant",
            mitigated_by: "putting the constant in AGPRs",
            source: "what LLVM's code avoids",
        }
        NegativeScratchOffset("negative-scratch-offset", Hazard, Fault) {
            chips: "gfx9",
            triggered_by: "a negative offset on a scratch access with a scalar address",
            mitigated_by: "adding it to the address",
            source: "what LLVM's code avoids",
        }
        UnalignedScratchOffset("unaligned-scratch-offset", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "a negative scratch offset that is no multiple of 4",
            mitigated_by: "adding it to the address",
            source: "what LLVM's code avoids",
        }
        ScratchSwizzle("scratch-swizzle", Hazard, Fault) {
            chips: "gfx11",
            triggered_by: "a scratch address whose scalar and vector parts carry out of their low two bits",
            mitigated_by: "adding the parts first",
            source: "what LLVM's code avoids",
        }
        FlatOffset("flat-offset", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "an offset on a flat access",
            mitigated_by: "adding it to the address",
            source: "what LLVM's code avoids",
        }
        BranchOffset3f("branch-offset-3f", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "a branch offset of `0x3f`",
            mitigated_by: "an `s_nop` after the branch",
            source: "what LLVM's code avoids",
        }
        InstPrefetch("inst-prefetch", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "`s_inst_prefetch`",
            mitigated_by: "leaving it out",
            source: "what LLVM's code avoids",
        }
        Interp16Banks("interp-16-banks", Hazard, Fault) {
            chips: "chips with 16 banks of LDS",
            triggered_by: "`v_interp_p1_f32` overwriting its source, or `v_interp_p1ll_f16`",
            mitigated_by: "another destination, or `v_interp_p1lv_f16`",
            source: "what LLVM's code avoids",
        }
    }
    "Wait states, up to gfx950" {
        ScalarLoadFreshSgpr("smem-fresh-sgpr", Hazard, Fault) {
            chips: "gfx6",
            triggered_by: "a scalar load using an SGPR from the vector ALU, or a scalar buffer load one from \
                either ALU",
            mitigated_by: "4 wait states",
            source: "what LLVM's code avoids",
        }
        InterpLaneRead("interp-lane-read", Hazard, Fault) {
            chips: "gfx6",
            triggered_by: "reading a lane of a fresh interpolated value",
            mitigated_by: "1 wait state",
            source: "what LLVM's code avoids",
        }
        MemoryFreshSgpr("vmem-fresh-sgpr", Hazard, Fault) {
            chips: "gfx8, gfx9",
            triggered_by: "a vector memory instruction using an SGPR from the vector ALU",
            mitigated_by: "5 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        ZeroFlagRead("zero-flag-read", Hazard, Fault) {
            chips: "up to gfx950",
            triggered_by: "reading `vccz` or `execz` as a source after the vector ALU wrote the mask",
            mitigated_by: "5 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        StaleVccz("stale-vccz", Hazard, Fault) {
            chips: "up to gfx950",
            triggered_by: "branching on `vccz` after a write to half of `vcc`, or on gfx6 and gfx7 after a \
                scalar load",
            mitigated_by: "writing all of `vcc`, with no scalar load outstanding",
            source: "what LLVM's code avoids",
        }
        DppAfterExec("dpp-after-exec", Hazard, Fault) {
            chips: "gfx8, gfx9",
            triggered_by: "DPP after the vector ALU wrote `exec`",
            mitigated_by: "5 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        DppFreshVgpr("dpp-fresh-vgpr", Hazard, Fault) {
            chips: "gfx8, gfx9",
            triggered_by: "DPP reading a fresh VGPR",
            mitigated_by: "2 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        LaneSelect("lane-select", Hazard, Fault) {
            chips: "up to gfx950",
            triggered_by: "a lane select from the vector ALU",
            mitigated_by: "4 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        DivFmasVcc("div-fmas-vcc", Hazard, Fault) {
            chips: "up to gfx950",
            triggered_by: "`v_div_fmas` after the vector ALU wrote `vcc`",
            mitigated_by: "4 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        Setreg("setreg", Hazard, Fault) {
            chips: "up to gfx950",
            triggered_by: "reading or writing a hardware register after `s_setreg`",
            mitigated_by: "2 wait states, or 1 before a write on gfx6 and gfx7",
            source: "the table of required wait states in AMD's manuals",
        }
        M0Write("m0-write", Hazard, Fault) {
            chips: "gfx8, gfx9",
            triggered_by: "an implied use of `m0` after the scalar ALU wrote it",
            mitigated_by: "1 wait state",
            source: "the table of required wait states in AMD's manuals",
        }
        WideStore("wide-store", Hazard, Fault) {
            chips: "gfx7 to gfx950",
            triggered_by: "the vector ALU overwriting the data of a store of over 64 bits with no SGPR offset",
            mitigated_by: "1 wait state, or 2 from gfx942 on",
            source: "the table of required wait states in AMD's manuals",
        }
        WideStoreSgprOffset("wide-store-sgpr-offset", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "the vector ALU overwriting the data of a buffer store of over 64 bits with an SGPR \
                offset",
            mitigated_by: "1 wait state",
            source: "llvm/llvm-project#197267, llvm/llvm-project#203770",
        }
        XnackClause("xnack-clause", Hazard, Fault) {
            chips: "up to gfx1013, with XNACK not off",
            triggered_by: "a memory instruction that overwrites an input of its clause; on gfx10, of a \
                scalar clause",
            mitigated_by: "any other instruction between them",
            source: "what LLVM's code avoids, and llvm/llvm-project#220806",
        }
        XnackLongClause("xnack-long-clause", Hazard, Warning) {
            chips: "up to gfx1013, in code for XNACK either on or off",
            triggered_by: "the same, where the input is that of an instruction more than five back. In \
                code for `xnack+`, that is `xnack-clause` too",
            mitigated_by: "any other instruction between them",
            source: "llvm/llvm-project#220806",
        }
        DotResult("dot-result", Hazard, Fault) {
            chips: "gfx90a to gfx950",
            triggered_by: "touching a dot product's result, other than to accumulate with the same opcode",
            mitigated_by: "3 wait states",
            source: "the table of required NOPs in the CDNA manuals",
        }
        SgprForwarding("sgpr-forwarding", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "the vector ALU reading an SGPR that it wrote",
            mitigated_by: "2 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        LaneAccessAfterExec("lane-access-after-exec", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "reading, writing or swapping lanes after the vector ALU wrote `exec`",
            mitigated_by: "4 wait states",
            source: "the table of required wait states in AMD's manuals",
        }
        LaneFreshVgpr("lane-fresh-vgpr", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "reading a lane of a fresh VGPR, or swapping its lanes",
            mitigated_by: "1 wait state, or 2 before a swap",
            source: "the table of required wait states in AMD's manuals",
        }
        TransForwarding("trans-forwarding", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "another kind of vector instruction reading a transcendental's result",
            mitigated_by: "1 wait state",
            source: "the table of required wait states in AMD's manuals",
        }
        PartialResult("partial-result", Hazard, Fault) {
            chips: "gfx942, gfx950",
            triggered_by: "touching a result that was shifted into part of its register, or a packed one",
            mitigated_by: "1 wait state",
            source: "the table of required wait states in AMD's manuals, and what LLVM's code avoids",
        }
        ScaledFp8Result("scaled-fp8-result", Hazard, Warning) {
            chips: "gfx950",
            triggered_by: "touching the result of a scaled conversion to an 8-bit float, whatever its `op_sel`",
            mitigated_by: "1 wait state",
            source: "llvm/llvm-project#140218",
        }
    }
    "Wait states of matrix instructions" {
        MfmaAfterExec("mfma-after-exec", Hazard, Fault) {
            chips: "gfx908 to gfx950",
            triggered_by: "an MFMA after the vector ALU wrote `exec`",
            mitigated_by: "4 wait states",
            source: "the table of required NOPs in the CDNA manuals",
        }
        MfmaFreshVgpr("mfma-fresh-vgpr", Hazard, Fault) {
            chips: "gfx908 to gfx950",
            triggered_by: "an MFMA reading a fresh VGPR, its scales included",
            mitigated_by: "2 wait states",
            source: "the table of required NOPs in the CDNA manuals",
        }
        MfmaResult("mfma-result", Hazard, Fault) {
            chips: "gfx908 to gfx950",
            triggered_by: "reading, multiplying by or overwriting an MFMA's result",
            mitigated_by: "up to 20 wait states, by its passes",
            source: "the table of required NOPs in the CDNA manuals, llvm/llvm-project#222040",
        }
        MfmaAddendOverwrite("mfma-addend-overwrite", Hazard, Fault) {
            chips: "gfx908 to gfx950",
            triggered_by: "overwriting the addend of a running MFMA",
            mitigated_by: "up to 15 wait states, by its passes",
            source: "the table of required NOPs in the CDNA manuals",
        }
        MfmaAccumulator("mfma-accumulator", Hazard, Fault) {
            chips: "gfx908 to gfx950",
            triggered_by: "accumulating onto part of an MFMA's result, or onto all of a short one's, unless a \
                later MFMA has replaced that part",
            mitigated_by: "up to 18 wait states, by its passes",
            source: "the table of required NOPs in the CDNA manuals",
        }
        MfmaMixedAccumulator("mfma-mixed-accumulator", Hazard, Fault) {
            chips: "gfx90a to gfx950",
            triggered_by: "accumulating onto the whole result of an MFMA with another opcode",
            mitigated_by: "the wait states for part of a result",
            source: "llvm/llvm-project#218363",
        }
        F64FmaAfterMfma("f64-fma-after-mfma", Hazard, Fault) {
            chips: "gfx90a to gfx950",
            triggered_by: "`v_fma_f64` or `v_fmac_f64` after an f64 MFMA, even with no register in common",
            mitigated_by: "2 wait states",
            source: "what LLVM's code avoids",
        }
        F64MfmaMemory("f64-mfma-memory", Hazard, Fault) {
            chips: "gfx90a",
            triggered_by: "a memory instruction reading a fresh VGPR, with an f64 MFMA between",
            mitigated_by: "2 wait states after the write",
            source: "what LLVM's code avoids",
        }
        AgprMove("agpr-move", Hazard, Fault) {
            chips: "gfx908",
            triggered_by: "a fresh source or result of `v_accvgpr_read` or `v_accvgpr_write`, a fresh `exec` \
                before the write, or a memory instruction reading a fresh VGPR across one",
            mitigated_by: "1 to 4 wait states",
            source: "the table of required NOPs in the CDNA manuals",
        }
    }
    "Dependencies that RDNA misses" {
        MemorySgprOverwrite("vmem-sgpr-overwrite", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "the scalar unit writing an SGPR or `exec` that a vector memory or LDS instruction \
                may still read",
            mitigated_by: "a vector instruction, or a wait for `vm_vsrc(0)`",
            source: "what LLVM's code avoids",
        }
        ScalarLoadSgprOverwrite("smem-sgpr-overwrite", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "the vector ALU writing an SGPR that a scalar load may still read",
            mitigated_by: "a scalar ALU instruction between them",
            source: "what LLVM's code avoids",
        }
        ExecOverwrite("exec-overwrite", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "the vector ALU writing `exec` that the scalar unit may still read",
            mitigated_by: "a wait for `sa_sdst(0)`",
            source: "what LLVM's code avoids",
        }
        LdsBranchMemory("lds-branch-vmem", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "a branch between an LDS and a vector memory access",
            mitigated_by: "a wait for `vscnt(0)`",
            source: "what LLVM's code avoids",
        }
        NsaClause("nsa-clause", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "an image instruction with a non-sequential address in a clause",
            mitigated_by: "leaving it out of the clause",
            source: "what LLVM's code avoids",
        }
        NsaBuffer("nsa-buffer", Hazard, Fault) {
            chips: "gfx1010 to gfx1013",
            triggered_by: "a buffer offset with bit 1 or 2 set, straight after a long image instruction",
            mitigated_by: "1 wait state",
            source: "what LLVM's code avoids",
        }
        DenormModeAfterAtomic("denorm-mode-after-atomic", Hazard, Fault) {
            chips: "gfx10",
            triggered_by: "`s_denorm_mode` just after a float atomic",
            mitigated_by: "3 wait states, a vector instruction or a wait",
            source: "what LLVM's code avoids",
        }
        PermlaneAfterCmpx("permlane-after-cmpx", Hazard, Fault) {
            chips: "gfx1010 to gfx1013, gfx1100 to gfx1103, gfx12",
            triggered_by: "a lane permute straight after `v_cmpx`",
            mitigated_by: "a vector instruction other than `v_nop`",
            source: "what LLVM's code avoids",
        }
        WmmaResult("wmma-result", Hazard, Fault) {
            chips: "gfx11, gfx12",
            triggered_by: "a WMMA that multiplies by the previous one's result",
            mitigated_by: "a `v_nop`",
            source: "AMD's ISA manuals",
        }
        TransUse("trans-use", Hazard, Fault) {
            chips: "gfx1100 to gfx1103",
            triggered_by: "reading a transcendental's result",
            mitigated_by: "six vector instructions, two transcendentals, or a wait for `va_vdst(0)`",
            source: "what LLVM's code avoids",
        }
        PartialForwarding("partial-forwarding", Hazard, Fault) {
            chips: "gfx11 in wave64",
            triggered_by: "two sources written on either side of a change of `exec`",
            mitigated_by: "a wait for `va_vdst(0)`",
            source: "what LLVM's code avoids",
        }
        MaskWrite("mask-write", Hazard, Fault) {
            chips: "gfx11 in wave64",
            triggered_by: "reading an SGPR that was rewritten after the vector ALU read it as a mask",
            mitigated_by: "a wait for `sa_sdst`, `va_sdst` or `va_vcc`",
            source: "llvm/llvm-project#138663",
        }
        SgprRead("sgpr-read", Hazard, Fault) {
            chips: "gfx12",
            triggered_by: "reading an SGPR that was rewritten, also by a call, after the vector ALU read its \
                pair",
            mitigated_by: "a wait for `sa_sdst`, `va_sdst` or `va_vcc`",
            source: "llvm/llvm-project#118750",
        }
        DualIssueAfterDpp("dual-issue-after-dpp", Hazard, Warning) {
            chips: "gfx1150",
            triggered_by: "a dual-issue pair reading a fresh DPP result",
            mitigated_by: "26 wait states, a wait for `va_vdst(0)`, or not pairing",
            source: "ROCm/aotriton#183",
        }
        AttributeLoad("attribute-load", Hazard, Fault) {
            chips: "gfx11, gfx12",
            triggered_by: "loading an attribute into a VGPR that is still in use",
            mitigated_by: "a wait on `va_vdst` or `vm_vsrc`",
            source: "what LLVM's code avoids",
        }
        DeallocNop("dealloc-nop", Hazard, Fault) {
            chips: "gfx11, gfx12",
            triggered_by: "the message that gives back the VGPRs",
            mitigated_by: "an `s_nop` before it",
            source: "what LLVM's code avoids",
        }
        UseAfterDealloc("use-after-dealloc", Hazard, Fault) {
            chips: "gfx11, gfx12",
            triggered_by: "using a VGPR after giving them back",
            mitigated_by: "ending the wave there",
            source: "AMD's ISA manuals",
        }
    }
    "gfx1250 and gfx1251" {
        LdsStoreWait("lds-store-wait", MissingWait, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "any wave writing bytes of LDS that an asynchronous or tensor store still reads",
            mitigated_by: "a wait on `asynccnt` or `tensorcnt` by the storing wave",
            source: "the CDNA 5 manual, section 10.8",
        }
        TranslationWait("translation-wait", MissingWait, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "writing a source of a memory instruction, or `exec`, while a page fault could still \
                make it run again",
            mitigated_by: "`s_wait_xcnt`, or a wait for the access itself. Branches, barriers, messages, \
                `s_set_vgpr_msb` and a change between scalar and vector accesses wait by themselves",
            source: "llvm/llvm-project#166779",
        }
        ReplayedAtomic("replayed-atomic", MissingWait, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "an atomic while a page fault of an earlier access could still make both run again",
            mitigated_by: "`s_wait_xcnt 0`",
            source: "what LLVM's code avoids",
        }
        ExpertModeWait("expert-mode-wait", MissingWait, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "in the expert scheduling mode, a memory instruction and an unfinished vector \
                instruction that share a VGPR which either writes",
            mitigated_by: "`s_wait_alu` on `va_vdst` or on `vm_vsrc`",
            source: "what LLVM's code avoids; llvm/llvm-project#201619",
        }
        CacheOperationOrder("cache-operation-order", MissingWait, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "a `global_wb` while a store is outstanding, or an access while a `global_inv` is, at \
                device or system scope",
            mitigated_by: "a wait between the two",
            source: "llvm/llvm-project#175865",
        }
        TransOverlap("trans-overlap", Hazard, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "the vector instruction after a transcendental reading its result or writing its \
                source",
            mitigated_by: "another vector instruction, or `v_nop`, between them",
            source: "the CDNA 5 manual, section 5.7.2",
        }
        WmmaOverlap("wmma-overlap", Hazard, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "a vector instruction touching a running WMMA's result or writing its factors, or \
                another WMMA multiplying by its result",
            mitigated_by: "1 to 8 vector instructions between them, as its types say, and one more before a \
                WMMA",
            source: "the CDNA 5 manual, section 7.12.1",
        }
        WiderOverlap("wider-overlap", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "either of the last two from a dual-issue pair, the last from a transcendental, a write \
                of a running WMMA's addend, or gfx1251's longer WMMA",
            mitigated_by: "as many vector instructions between them, among which LLVM wrongly counts copies to \
                LDS; 8 or 16 on gfx1251",
            source: "llvm/llvm-project#183573, llvm/llvm-project#186269, llvm/llvm-project#203145, \
                llvm/llvm-project#222932",
        }
        StatusRead("status-read", Hazard, Fault) {
            chips: "gfx1250, gfx1251",
            triggered_by: "`s_getreg_b32` of a status or exception register while ALU instructions may still \
                run",
            mitigated_by: "`s_wait_alu 0`",
            source: "llvm/llvm-project#153848",
        }
        VgprMsbAfterMode("vgpr-msb-after-mode", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "`s_set_vgpr_msb` right after a write of MODE",
            mitigated_by: "any instruction between them",
            source: "llvm/llvm-project#184904",
        }
        FirstAccessInClause("first-access-in-clause", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "a wave's first vector memory instruction being in a clause",
            mitigated_by: "a `global_prefetch_b8` at the start of the kernel",
            source: "llvm/llvm-project#208467",
        }
        TensorQueue("tensor-queue", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "a tensor copy while more than ten are outstanding",
            mitigated_by: "`s_wait_tensorcnt 10`",
            source: "llvm/llvm-project#214885",
        }
        DualIssueLastVgpr("dual-issue-last-vgpr", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "a wide dual-issue pair with an f64 first half, whose second reads the wave's last \
                VGPR",
            mitigated_by: "not pairing them",
            source: "llvm/llvm-project#224741",
        }
        Bf16InlineConstant("bf16-inline-constant", Hazard, Warning) {
            chips: "gfx1250, gfx1251",
            triggered_by: "reading only the low half of an inline float constant as a bf16, which is zero. The \
                run goes on with the constant",
            mitigated_by: "selecting the high half with `op_sel`",
            source: "llvm/llvm-project#183487",
        }
        PermPk16("perm-pk16", Hazard, Warning) {
            chips: "gfx1250",
            triggered_by: "`v_perm_pk16_*`, and at once anything but an ordinary vector instruction",
            mitigated_by: "`v_nop`",
            source: "llvm/llvm-project#214406",
        }
        SleepForever("sleep-forever", Hazard, Warning) {
            chips: "gfx1250",
            triggered_by: "`s_monitor_sleep` with the bit that means for ever",
            mitigated_by: "a long sleep",
            source: "the CDNA 5 manual, section 10.10",
        }
        Block16Conversion("block16-conversion", Hazard, Fault) {
            chips: "gfx1250-strict",
            triggered_by: "a conversion with one scale for each 16 values",
            mitigated_by: "not using it",
            source: "llvm/llvm-project#222597",
        }
    }
    "What ends a run" {
        Trap("trap", Trap, Stop) {
            chips: "all",
            triggered_by: "`s_trap`, a failed assertion or `s_sethalt`",
            mitigated_by: "",
            source: "",
        }
        IllegalInstruction("illegal-instruction", IllegalInstruction, Stop) {
            chips: "all",
            triggered_by: "an undefined instruction, a jump out of the code, or an export from a kernel",
            mitigated_by: "",
            source: "",
        }
        RegisterIndex("register-index", BadRegister, Stop) {
            chips: "all",
            triggered_by: "an index in `m0` that leaves the register file",
            mitigated_by: "",
            source: "",
        }
        Deadlock("deadlock", Deadlock, Stop) {
            chips: "all",
            triggered_by: "waiting for a barrier without having signalled it",
            mitigated_by: "",
            source: "",
        }
        StepLimit("step-limit", StepLimit, Stop) {
            chips: "all",
            triggered_by: "running more instructions than the limit",
            mitigated_by: "a higher `--max-steps`",
            source: "",
        }
        Unimplemented("unimplemented", Unimplemented, Stop) {
            chips: "all",
            triggered_by: "an instruction that the emulator lacks. The exit status is 1",
            mitigated_by: "",
            source: "",
        }
    }
}

impl Check {
    pub fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.entry().name
    }
}
