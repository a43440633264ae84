//! `_native.Device` and `_native.Module`. Each call lets other Python threads run, and takes the device's lock.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use wavesmith::{Allocation, Error, ErrorKind, Signature};

use crate::failure::{detached, failure};
use crate::launch::{self, Given, Outcome, Settings};

/// A name, an address and a size.
type Described = (String, u64, usize);

#[pyclass(frozen)]
#[derive(Default)]
pub struct Device(Mutex<wavesmith::Device>);

#[pyclass(frozen)]
pub struct Module {
    /// Empty once it is unloaded.
    module: Mutex<Option<wavesmith::Module>>,
    code: Vec<u8>,
    signatures: Mutex<HashMap<Call, Arc<Signature>>>,
}

/// A kernel's name, and the number of arguments.
type Call = (Option<String>, usize);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn described(Allocation { name, address, size, .. }: Allocation) -> Described {
    (name, address, size)
}

fn loaded<T>(module: Option<T>) -> Result<T, Error> {
    module.ok_or_else(|| Error::new(ErrorKind::Usage, "the module has been unloaded"))
}

impl Module {
    fn signature(&self, kernel: Option<&str>, count: usize) -> Arc<Signature> {
        let mut known = locked(&self.signatures);
        let entry = known.entry((kernel.map(String::from), count));
        entry.or_insert_with(|| Signature::read(&self.code, kernel, count).into()).clone()
    }
}

#[pymethods]
impl Module {
    fn variable(&self, py: Python, name: &str) -> PyResult<Described> {
        detached(py, || loaded(locked(&self.module).as_ref())?.variable(name).map(described))
    }
}

#[pymethods]
impl Device {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn allocate(&self, py: Python, size: usize, name: Option<String>) -> PyResult<u64> {
        detached(py, || match name {
            Some(name) => locked(&self.0).allocate_named(size, name),
            None => locked(&self.0).allocate(size),
        })
    }

    fn free(&self, py: Python, address: u64) -> PyResult<()> {
        detached(py, || locked(&self.0).free(address))
    }

    #[allow(unsafe_code, reason = "kernels use an array's own memory")]
    fn attach(
        &self,
        py: Python,
        address: usize,
        size: usize,
        is_writable: bool,
        name: String,
    ) -> PyResult<u64> {
        // SAFETY: the package keeps the memory's owner until it detaches the memory.
        detached(py, || unsafe {
            locked(&self.0).attach(std::ptr::with_exposed_provenance(address), size, is_writable, name)
        })
    }

    fn detach(&self, py: Python, address: u64) -> PyResult<()> {
        detached(py, || locked(&self.0).detach(address))
    }

    fn allocations(&self, py: Python) -> PyResult<Vec<Described>> {
        detached(py, || Ok(locked(&self.0).allocations().map(described).collect()))
    }

    fn read<'py>(&self, py: Python<'py>, address: u64, size: usize) -> PyResult<Bound<'py, PyByteArray>> {
        PyByteArray::new_with(py, size, |bytes| {
            py.detach(|| locked(&self.0).read(address, bytes)).map_err(failure)
        })
    }

    fn write(&self, py: Python, address: u64, bytes: &[u8]) -> PyResult<()> {
        detached(py, || locked(&self.0).write(address, bytes))
    }

    fn fill(&self, py: Python, address: u64, size: usize, pattern: &[u8]) -> PyResult<()> {
        detached(py, || locked(&self.0).fill(address, size, pattern))
    }

    fn copy(&self, py: Python, to: u64, from: u64, size: usize) -> PyResult<()> {
        detached(py, || locked(&self.0).copy(to, from, size))
    }

    fn load(&self, py: Python, code: &[u8]) -> PyResult<Module> {
        let module = detached(py, || locked(&self.0).load(code))?;
        Ok(Module { module: Some(module).into(), code: code.into(), signatures: Mutex::default() })
    }

    fn unload(&self, py: Python, module: &Module) -> PyResult<()> {
        detached(py, || locked(&self.0).unload(loaded(locked(&module.module).take())?))
    }

    /// What the kernel printed is appended to `printed`, even if it faults.
    fn launch<'py>(
        &self,
        py: Python<'py>,
        module: &Module,
        arguments: Vec<Option<Given>>,
        settings: Settings,
        printed: Bound<'py, PyAny>,
    ) -> PyResult<Outcome> {
        let signature = module.signature(settings.kernel.as_deref(), arguments.len());
        launch::run(py, &signature, &arguments, &settings, &printed, |launch| {
            locked(&self.0).launch(loaded(locked(&module.module).as_ref())?, launch)
        })
    }
}
