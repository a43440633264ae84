//! Loaded modules and their kernels, and the fat binaries that a program registers as it starts.
//!
//! Registering only notes addresses. A fat binary is unpacked and loaded when one of its symbols is first used.

use std::collections::HashMap;
use std::ffi::{CStr, CString};

use wavesmith_emu::{Device, KernelFacts, Module, Variable};
use wavesmith_isa::Target;

use crate::allocations::host_pointer;
use crate::binary::{code_for, file_at};
use crate::handles::{Address, Handle, Table};
use crate::report::say;
use crate::status::{Outcome, Status};

pub struct Loaded {
    pub module: Module,
    functions: HashMap<String, Handle>,
}

pub struct Function {
    pub module: Handle,
    pub facts: KernelFacts,
    pub name: CString,
}

pub struct FatBinary {
    start: Address,
    /// Its module, or why it has none, once it has been used.
    loaded: Option<Outcome<Handle>>,
    /// The name of each `__managed__` variable, and the memory that the device's pointer of that name must get.
    pub managed: Vec<(Address, Address)>,
}

/// A kernel or a variable that the program knows by the address of its twin on the host.
#[derive(Clone, Copy)]
struct Symbol {
    binary: Handle,
    /// A string in the program.
    name: Address,
}

pub struct Modules {
    target: Target,
    pub loaded: Table<Loaded>,
    pub functions: Table<Function>,
    pub binaries: Table<FatBinary>,
    symbols: HashMap<Address, Symbol>,
}

/// A registered name lasts until its fat binary is unregistered.
fn registered_name<'a>(address: Address) -> &'a str {
    unsafe { CStr::from_ptr(host_pointer(address).cast()) }.to_str().unwrap_or_default()
}

impl Modules {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            loaded: Table::new(Status::InvalidHandle),
            functions: Table::new(Status::InvalidHandle),
            binaries: Table::new(Status::InvalidHandle),
            symbols: HashMap::new(),
        }
    }

    pub fn load(&mut self, device: &mut Device, file: &[u8]) -> Outcome<Handle> {
        let module = device.load(&code_for(&self.target, file)?).map_err(|error| {
            say("note", format!("a module does not load: {error}"));
            Status::InvalidImage
        })?;
        Ok(self.loaded.add(Loaded { module, functions: HashMap::new() }))
    }

    pub fn unload(&mut self, device: &mut Device, module: Handle) -> Outcome {
        let Loaded { module, functions } = self.loaded.remove(module)?;
        device.unload(module);
        functions.into_values().try_for_each(|function| self.functions.remove(function).map(drop))
    }

    pub fn function(&mut self, module: Handle, name: &str) -> Outcome<Handle> {
        let loaded = self.loaded.get_mut(module)?;
        if let Some(&known) = loaded.functions.get(name) {
            return Ok(known);
        }
        let facts = loaded.module.kernel(name).ok_or(Status::NotFound)?;
        let function =
            self.functions.add(Function { module, facts, name: CString::new(name).unwrap_or_default() });
        loaded.functions.insert(name.into(), function);
        Ok(function)
    }

    pub fn variable(&self, module: Handle, name: &str) -> Outcome<Variable> {
        self.loaded.get(module)?.module.variable(name).map_err(|_| Status::NotFound)
    }

    /// `start` must point to a whole file until it is unregistered.
    pub unsafe fn register_binary(&mut self, start: Address) -> Handle {
        self.binaries.add(FatBinary { start, loaded: None, managed: Vec::new() })
    }

    /// `name` must be a string until the binary is unregistered. Of several copies of a template, the first counts.
    pub unsafe fn register_symbol(&mut self, binary: Handle, on_host: Address, name: Address) {
        self.symbols.entry(on_host).or_insert(Symbol { binary, name });
    }

    pub fn unregister_binary(&mut self, device: &mut Device, binary: Handle) -> Outcome {
        self.symbols.retain(|_, symbol| symbol.binary != binary);
        match self.binaries.remove(binary)?.loaded {
            Some(Ok(module)) => self.unload(device, module),
            _ => Ok(()),
        }
    }

    /// Fat binaries are loaded afresh when they are next used.
    pub fn reset(&mut self, device: &mut Device) {
        let used = Vec::from_iter(self.binaries.values_mut().filter_map(|binary| binary.loaded.take()?.ok()));
        used.into_iter().for_each(|module| _ = self.unload(device, module));
    }

    fn module_of(&mut self, device: &mut Device, binary: Handle) -> Outcome<Handle> {
        let FatBinary { start, loaded, .. } = *self.binaries.get(binary)?;
        if let Some(outcome) = loaded {
            return outcome;
        }
        let outcome = unsafe { file_at(host_pointer(start)) }.and_then(|file| self.load(device, file));
        self.binaries.get_mut(binary)?.loaded = Some(outcome);
        let module = outcome?;
        for &(name, memory) in &self.binaries.get(binary)?.managed {
            if let Ok(pointer) = self.variable(module, registered_name(name)) {
                device.write(pointer.address, &memory.to_le_bytes()).map_err(|_| Status::InvalidImage)?;
            }
        }
        Ok(module)
    }

    /// The kernel whose stub is at `on_host`. HIP also takes the handle of a module's function there.
    pub fn function_for(&mut self, device: &mut Device, on_host: Address) -> Outcome<Handle> {
        let Some(&Symbol { binary, name }) = self.symbols.get(&on_host) else {
            return self.functions.get(on_host).map(|_| on_host).map_err(|_| Status::InvalidDeviceFunction);
        };
        let module = self.module_of(device, binary)?;
        self.function(module, registered_name(name)).map_err(|_| {
            say("note", format!("the program's device code has no kernel {}", registered_name(name)));
            Status::InvalidDeviceFunction
        })
    }

    pub fn variable_for(&mut self, device: &mut Device, on_host: Address) -> Outcome<Variable> {
        let Symbol { binary, name } = *self.symbols.get(&on_host).ok_or(Status::InvalidSymbol)?;
        let module = self.module_of(device, binary)?;
        self.variable(module, registered_name(name)).map_err(|_| Status::InvalidSymbol)
    }
}
