//! Gives each kernel the registers, stack and LDS of the functions that it calls in other objects.
//!
//! A compiler can only guess what a function in another object needs, so the linker corrects the kernel's
//! descriptor and metadata. Registers and calls are read from the machine code, which works for any producer.
//! What code does not show comes from a [`Record`]. A kernel that stays within its own object is not changed.
//!
//! Every compiler passes all of the dispatch's values to a function that it cannot see, so those need nothing here.

mod grant;
mod needs;
mod record;
mod routine;
mod scan;

use std::collections::BTreeSet;

use wavesmith_isa::Os;

use self::needs::{Needs, read_descriptor, wave_size};
pub use self::record::Record;
use self::routine::{Place, Routines};
use self::scan::{Registers, Scan, scan};
use crate::{Error, Object, SymbolId};

/// The stack that is reserved for a frame of unknown size, as LLVM does before code object version 5.
const ASSUMED_FRAME: u32 = 16 * 1024;

/// Links one or more objects. Gives the code object's bytes, and warnings.
pub fn link(objects: &[&Object]) -> Result<(Vec<u8>, Vec<String>), Error> {
    let first = objects[0];
    let mut all = Object::new(first.target, first.os, first.version);
    let places = objects.iter().map(|object| all.merge(object)).collect::<Result<Vec<_>, _>>()?;
    let mut warnings = BTreeSet::new();
    if objects.len() > 1 {
        let routines = Routines::new(&all, objects, &places);
        let grants = Graph::new(&all, &routines, &mut warnings).needs_of_kernels()?;
        grant::apply(&mut all, &routines, &grants, &mut warnings)?;
    }
    Ok((all.write_hsaco()?, warnings.into_iter().collect()))
}

struct Graph<'a> {
    object: &'a Object,
    routines: &'a Routines,
    /// For each routine, once a kernel has reached it.
    scans: Vec<Option<Scan>>,
    warnings: &'a mut BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    /// It is on the path from the kernel.
    Open,
    /// With the stack that it and its callees need.
    Done(u32),
}

impl<'a> Graph<'a> {
    fn new(object: &'a Object, routines: &'a Routines, warnings: &'a mut BTreeSet<String>) -> Self {
        Self { object, routines, scans: vec![None; routines.all.len()], warnings }
    }

    fn needs_of_kernels(mut self) -> Result<Vec<Needs>, Error> {
        if self.object.os != Os::Hsa {
            return self.refuse_calls_between_objects().map(|()| Vec::new());
        }
        let mut found = Vec::new();
        for &(descriptor, kernel) in &self.routines.kernels {
            found.extend(self.needs_of(descriptor, kernel)?);
        }
        Ok(found)
    }

    /// Graphics drivers take register counts from tables that the linker does not rewrite.
    fn refuse_calls_between_objects(&self) -> Result<(), Error> {
        for routine in &self.routines.all {
            for relocation in &routine.relocations {
                let symbol = &self.object[relocation.symbol];
                let callee = self.routines.at(Place::of(symbol)).map(|index| &self.routines.all[index]);
                if callee.is_some_and(|callee| callee.object != routine.object) {
                    let os = self.object.os.name();
                    return Err(Error::Unsupported(format!(
                        "for {os}, a call of `{}` in another object",
                        symbol.name
                    )));
                }
            }
        }
        Ok(())
    }

    fn scan(&mut self, index: usize, wave_size: u32) -> &Scan {
        let target = self.object.target.with_wave_size(wave_size);
        let slot = &mut self.scans[index];
        slot.take_if(|scan| scan.decoded_for != wave_size);
        slot.get_or_insert_with(|| scan(self.object, self.routines, index, &target))
    }

    /// Walks the calls depth first. Gives none for a kernel that reaches no other object.
    fn needs_of(&mut self, descriptor: SymbolId, kernel: usize) -> Result<Option<Needs>, Error> {
        let routines = &self.routines.all;
        let wave_size = wave_size(self.object, &read_descriptor(self.object, descriptor));
        let mut needs = Needs {
            descriptor,
            kernel,
            callees: Vec::new(),
            registers: Registers::default(),
            stack: 0,
            has_dynamic_stack: false,
        };
        // One more node stands for the target of an indirect call, and calls every function.
        let any_function = routines.len();
        let functions = Vec::from_iter((0..routines.len()).filter(|&index| !routines[index].is_kernel));
        let mut visits = vec![Visit::New; routines.len() + 1];
        let mut pending = vec![(kernel, false)];
        while let Some((index, has_visited_callees)) = pending.pop() {
            if !has_visited_callees && visits[index] != Visit::New {
                continue;
            }
            let callees = if index == any_function {
                functions.clone()
            } else {
                let scan = self.scan(index, wave_size);
                if let Some(symbol) = scan.undefined_callee {
                    return Err(Error::Undefined(self.object[symbol].name.clone()));
                }
                scan.callees.iter().copied().chain(scan.calls_indirectly.then_some(any_function)).collect()
            };
            if !has_visited_callees {
                visits[index] = Visit::Open;
                pending.push((index, true));
                pending.extend(callees.iter().map(|&callee| (callee, false)));
                continue;
            }
            let mut deepest = 0;
            for callee in callees {
                match visits[callee] {
                    Visit::Done(stack) => deepest = deepest.max(stack),
                    // This is recursion, which no fixed size covers.
                    _ => needs.has_dynamic_stack = true,
                }
            }
            if index == kernel {
                needs.stack = deepest;
            } else if index != any_function {
                needs.callees.push(index);
                deepest = deepest.saturating_add(self.frame(index, wave_size).unwrap_or(ASSUMED_FRAME));
            }
            visits[index] = Visit::Done(deepest);
        }
        if needs.callees.iter().all(|&callee| routines[callee].object == routines[kernel].object) {
            return Ok(None);
        }
        for callee in needs.callees.clone() {
            self.add_callee(&mut needs, callee, wave_size)?;
        }
        Ok(Some(needs))
    }

    /// The bytes of stack that a routine takes for each work-item, if that can be known.
    fn frame(&mut self, index: usize, wave_size: u32) -> Option<u32> {
        self.routines.all[index].record.frame_size.or(self.scan(index, wave_size).frame_size)
    }

    fn add_callee(&mut self, needs: &mut Needs, index: usize, wave_size: u32) -> Result<(), Error> {
        let callee = &self.routines.all[index];
        let kernel = &self.routines.all[needs.kernel];
        let refusal = |reason: String| Error::Call { kernel: kernel.name.clone(), reason };
        let name = &callee.name;
        if self.frame(index, wave_size).is_none() {
            needs.has_dynamic_stack = true;
            self.warnings.insert(format!(
                "the code of `{name}` does not show how much stack it needs, so it gets {ASSUMED_FRAME} bytes; \
                 clang records the size with -fstack-size-section"
            ));
        }
        let scan = self.scan(index, wave_size).clone();
        needs.registers = needs.registers.max(scan.registers);
        needs.has_dynamic_stack |= scan.allocates_dynamically;
        if callee.object == kernel.object {
            return Ok(());
        }
        if let Some(size) = callee.record.wave_size.or(scan.wave_size).filter(|&size| size != wave_size) {
            return Err(refusal(format!("it has waves of {wave_size} lanes, and `{name}` is for {size}")));
        }
        if let Some(offset) = scan.unknown_instruction {
            return Err(refusal(format!(
                "`{name}` has an unknown instruction at byte {offset}, so its registers cannot be counted"
            )));
        }
        if scan.reads_lds_table {
            return Err(refusal(format!(
                "`{name}` finds its LDS through a table of its own object's kernels"
            )));
        }
        if scan.may_access_lds && callee.may_have_unrecorded_lds {
            self.warnings.insert(format!(
                "`{name}` accesses LDS; if it names a variable there, `{}` has no room for that variable",
                kernel.name
            ));
        }
        Ok(())
    }
}
