//! Streams, events and callbacks.

use std::ffi::{c_int, c_uint};
use std::ops::RangeInclusive;

use super::call::{Out, given, offer, put};
use crate::handles::{Address, Handle};
use crate::properties::CLOCK_KHZ;
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::streams::{Event, NON_BLOCKING, Stream};
use crate::work::{Callback, HostFunction, StreamCallback, Work};

/// From the most urgent on.
const PRIORITIES: RangeInclusive<c_int> = -1..=1;

// The flags of an event.
const DISABLE_TIMING: c_uint = 2;
const INTERPROCESS: c_uint = 4;
const KNOWN_EVENT_FLAGS: c_uint = 0xe000_0007;

fn create_stream(runtime: &mut Runtime, place: Out<Handle>, flags: c_uint, priority: c_int) -> Outcome {
    require(flags <= NON_BLOCKING && place.is_some())?;
    let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
    put(place, runtime.streams.streams.add(Stream { flags, priority }))
}

fn create_event(runtime: &mut Runtime, place: Out<Handle>, flags: c_uint) -> Outcome {
    let is_timed_across_processes = flags & (INTERPROCESS | DISABLE_TIMING) == INTERPROCESS;
    require(flags & !KNOWN_EVENT_FLAGS == 0 && !is_timed_across_processes && place.is_some())?;
    put(place, runtime.streams.events.add(Event::new(flags)))
}

fn time_of(runtime: &Runtime, event: Handle) -> Outcome<u64> {
    let event = runtime.streams.events.get(event)?;
    event.time.filter(|_| event.flags & DISABLE_TIMING == 0).ok_or(Status::InvalidHandle)
}

#[unsafe(export_name = "wavesmith_hipGetStreamDeviceId")]
pub extern "C" fn hipGetStreamDeviceId(_stream: Handle) -> c_int {
    0
}

calls! {
    hipStreamCreate(runtime, place: Out<Handle>) { create_stream(runtime, place, 0, 0) }
    hipStreamCreateWithFlags(runtime, place: Out<Handle>, flags: c_uint) { create_stream(runtime, place, flags, 0) }
    hipStreamCreateWithPriority(runtime, place: Out<Handle>, flags: c_uint, priority: c_int) {
        create_stream(runtime, place, flags, priority)
    }
    hipStreamDestroy(runtime, stream: Handle) { runtime.streams.destroy(stream) }
    hipDeviceGetStreamPriorityRange(_, least: Out<c_int>, greatest: Out<c_int>) {
        offer(least, *PRIORITIES.end());
        offer(greatest, *PRIORITIES.start());
        Ok(())
    }
    hipStreamGetFlags(runtime, stream: Handle, flags: Out<c_uint>) {
        put(flags, runtime.streams.streams.get(stream)?.flags)
    }
    hipStreamGetPriority(runtime, stream: Handle, priority: Out<c_int>) {
        put(priority, runtime.streams.streams.get(stream)?.priority)
    }
    hipStreamGetDevice(runtime, stream: Handle, device: Out<c_int>) {
        runtime.streams.streams.get(stream)?;
        put(device, 0)
    }
    hipStreamGetId(runtime, stream: Handle, id: Out<u64>) {
        runtime.streams.streams.get(stream)?;
        put(id, stream)
    }
    hipStreamSynchronize(runtime, stream: Handle) {
        runtime.streams.check_runs(stream)?;
        runtime.synchronise()
    }
    hipStreamWaitEvent(runtime, stream: Handle, event: Handle, _flags: c_uint) { runtime.streams.wait(stream, event) }

    hipLaunchHostFunc(runtime, stream: Handle, function: Option<HostFunction>, data: Address) {
        runtime.submit(stream, Work::Callback(Callback::Plain { function: given(function)?, data }))
    }
    hipStreamAddCallback(runtime, stream: Handle, function: Option<StreamCallback>, data: Address, flags: c_uint) {
        require(flags == 0)?;
        runtime.streams.check_runs(stream)?;
        let status = runtime.failure_code();
        runtime.submit(stream, Work::Callback(Callback::OfStream { function: given(function)?, stream, status, data }))
    }

    hipEventCreate(runtime, place: Out<Handle>) { create_event(runtime, place, 0) }
    hipEventCreateWithFlags(runtime, place: Out<Handle>, flags: c_uint) { create_event(runtime, place, flags) }
    hipEventDestroy(runtime, event: Handle) { runtime.streams.events.remove(event).map(drop) }
    hipEventRecord(runtime, event: Handle, stream: Handle) {
        // Recording takes a cycle, so that no span is empty.
        runtime.clock += 1;
        runtime.streams.record(event, stream, runtime.clock)
    }
    hipEventQuery(runtime, event: Handle) { runtime.streams.check_happens(event) }
    hipEventSynchronize(runtime, event: Handle) {
        runtime.streams.check_happens(event)?;
        runtime.synchronise()
    }
    hipEventElapsedTime(runtime, milliseconds: Out<f32>, start: Handle, end: Handle) {
        let cycles = time_of(runtime, end)? as f64 - time_of(runtime, start)? as f64;
        put(milliseconds, (cycles / CLOCK_KHZ as f64) as f32)
    }
}
