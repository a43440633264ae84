//! Code objects and bundles: read, listed, described, linked, loaded and run.

#![no_main]

use std::num::NonZero;

use wavesmith::{CodeObject, Kernel, Launch};
use wavesmith_fuzz::accepted;

const BUFFER_BYTES: usize = 4096;

fn run(kernel: &Kernel, file: &[u8]) {
    let explicit = || kernel.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
    let mut buffers = vec![[0; BUFFER_BYTES]; explicit().count()];
    let mut launch =
        Launch::new().kernel(&kernel.name).block([4, 1, 1]).max_steps(2000).threads(NonZero::<usize>::MIN);
    for (argument, buffer) in explicit().zip(&mut buffers) {
        launch = match &*argument.kind {
            "global_buffer" => launch.buffer(buffer),
            "dynamic_shared_pointer" => launch.local(256),
            _ => launch.value(&buffer[..BUFFER_BYTES.min(argument.size as usize)]),
        };
    }
    accepted(launch.run(file));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    accepted(wavesmith::bundle(&[input]));
    for object in accepted(CodeObject::read_all(input)).unwrap_or_default() {
        object.listing();
        accepted(CodeObject::link(&[object.clone(), object.clone()]));
        let linked = accepted(CodeObject::link(std::slice::from_ref(&object)));
        if let Some(kernel) = accepted(object.kernels()).unwrap_or_default().first() {
            linked.as_deref().into_iter().chain([input]).for_each(|file| run(kernel, file));
        }
    }
});
