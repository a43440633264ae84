//! Modules, and the calls by which clang's code registers a program's fat binaries.

use std::ffi::{c_char, c_int, c_uint};

use super::call::{Out, given, offer, put, text, with_runtime};
use crate::allocations::{Block, Kind, host_pointer};
use crate::binary::file_at;
use crate::handles::{Address, Handle};
use crate::status::{Status, require};

/// What `__hipRegisterFatBinary` gets.
#[repr(C)]
pub struct Wrapper {
    magic: u32,
    version: u32,
    start: Address,
}

#[unsafe(export_name = "wavesmith___hipRegisterFatBinary")]
pub unsafe extern "C" fn __hipRegisterFatBinary(wrapper: Option<&Wrapper>) -> Handle {
    const MAGIC: u32 = u32::from_be_bytes(*b"HIPF");
    let start = wrapper.filter(|it| it.magic == MAGIC && it.version == 1).map_or(0, |it| it.start);
    with_runtime(|runtime| Ok(unsafe { runtime.modules.register_binary(start) })).unwrap_or(0)
}

#[unsafe(export_name = "wavesmith_hipKernelNameRef")]
pub extern "C" fn hipKernelNameRef(function: Handle) -> *const c_char {
    with_runtime(|runtime| Ok(runtime.modules.functions.get(function)?.name.as_ptr())).unwrap_or_default()
}

#[unsafe(export_name = "wavesmith_hipKernelNameRefByPtr")]
pub extern "C" fn hipKernelNameRefByPtr(on_host: Address) -> *const c_char {
    hipKernelNameRef(with_runtime(|it| it.modules.function_for(&mut it.device, on_host)).unwrap_or(0))
}

// A call that takes more arguments than are named here has no use for the rest.
calls! {
    __hipUnregisterFatBinary(runtime, binary: Handle) { runtime.modules.unregister_binary(&mut runtime.device, binary) }
    // `__hipRegisterVar` starts with the same arguments.
    __hipRegisterFunction(runtime, binary: Handle, on_host: Address, _twin: Address, name: Address) {
        unsafe { runtime.modules.register_symbol(binary, on_host, name) };
        Ok(())
    }
    // Host and device code each reach such a variable through a pointer, which the runtime sets.
    __hipRegisterManagedVar(
        runtime, binary: Handle, pointer: Out<Address>, initial: Address, name: Address, size: usize
    ) {
        let block = Block { kind: Kind::Variable, size: size.max(1), flags: 0 };
        let pointer = given(pointer)?;
        // Several files may register one variable.
        if runtime.allocations.block(*pointer).is_none() {
            *pointer = runtime.allocations.allocate(&mut runtime.device, &runtime.reporter, block)?;
            unsafe { host_pointer(*pointer).copy_from(host_pointer(initial), size) };
        }
        runtime.modules.binaries.get_mut(binary)?.managed.push((name, *pointer));
        Ok(())
    }

    hipGetSymbolAddress(runtime, address: Out<Address>, symbol: Address) {
        put(address, runtime.modules.variable_for(&mut runtime.device, symbol)?.address)
    }
    hipGetSymbolSize(runtime, size: Out<usize>, symbol: Address) {
        put(size, runtime.modules.variable_for(&mut runtime.device, symbol)?.size)
    }
    hipGetFuncBySymbol(runtime, function: Out<Handle>, on_host: Address) {
        put(function, runtime.modules.function_for(&mut runtime.device, on_host)?)
    }

    hipModuleLoad(runtime, module: Out<Handle>, path: *const c_char) {
        let module = given(module)?;
        let file = std::fs::read(unsafe { text(path) }?).map_err(|_| Status::FileNotFound)?;
        *module = runtime.modules.load(&mut runtime.device, &file)?;
        Ok(())
    }
    hipModuleLoadData(runtime, module: Out<Handle>, file: *const u8) {
        let module = given(module)?;
        *module = runtime.modules.load(&mut runtime.device, unsafe { file_at(file) }?)?;
        Ok(())
    }
    hipModuleUnload(runtime, module: Handle) { runtime.modules.unload(&mut runtime.device, module) }
    hipModuleGetFunction(runtime, function: Out<Handle>, module: Handle, name: *const c_char) {
        put(function, runtime.modules.function(module, unsafe { text(name) }?)?)
    }
    hipModuleGetGlobal(runtime, address: Out<Address>, size: Out<usize>, module: Handle, name: *const c_char) {
        let variable = runtime.modules.variable(module, unsafe { text(name) }?)?;
        offer(address, variable.address);
        offer(size, variable.size);
        Ok(())
    }

    // As on AMD's GPUs, these preferences have no effect.
    hipFuncSetCacheConfig(runtime, on_host: Address, _config: c_uint) {
        runtime.modules.function_for(&mut runtime.device, on_host).map(drop)
    }
    hipFuncSetAttribute(runtime, on_host: Address, attribute: c_uint, value: c_int) {
        const MAX_DYNAMIC_LDS: c_uint = 8;
        runtime.modules.function_for(&mut runtime.device, on_host)?;
        require(attribute != MAX_DYNAMIC_LDS || value as u32 <= runtime.target.lds_size())
    }
}
