//! Describes a row of the instruction table for people.

use std::fmt::Write;

use wavesmith_isa::{Accepts, Encoding, Flags, Form, Op, Processor, Role, Slot, Target, Traits, nearest};

use crate::instruction::split_suffix;

/// The specific processors, in runs that give equal values. Those that give none are left out.
pub fn processor_runs<T: PartialEq>(mut value: impl FnMut(Target) -> Option<T>) -> Vec<(String, T)> {
    struct Run<T> {
        first: &'static Processor,
        last: &'static Processor,
        value: Option<T>,
    }
    let mut runs: Vec<Run<T>> = Vec::new();
    for processor in Processor::ALL.iter().filter(|processor| processor.generic_version == 0) {
        let same_set = runs.last().is_some_and(|run| run.last.instruction_set == processor.instruction_set);
        let next = (!same_set).then(|| value(Target::from_processor(processor)));
        match runs.last_mut() {
            Some(run) if next.as_ref().is_none_or(|next| *next == run.value) => run.last = processor,
            _ => runs.push(Run { first: processor, last: processor, value: next.flatten() }),
        }
    }
    let name = |first: &Processor, last: &Processor| {
        if first == last { first.name.into() } else { format!("{} to {}", first.name, last.name) }
    };
    runs.into_iter().filter_map(|run| Some((name(run.first, run.last), run.value?))).collect()
}

/// Describes each row that some processor spells `mnemonic`, or gives the nearest mnemonic.
pub fn explain(mnemonic: &str) -> Result<String, &'static str> {
    let lowered = mnemonic.to_ascii_lowercase().replace("v_dual_", "v_");
    let name = split_suffix(&lowered).0;
    let mut rows: Vec<_> = Op::spelled(name).chain(Op::from_name(name)).collect();
    rows.sort_unstable();
    rows.dedup();
    if rows.is_empty() {
        let known: std::collections::BTreeSet<_> =
            Processor::ALL.iter().flat_map(|processor| processor.instruction_set.mnemonics()).collect();
        return Err(nearest(name, known.into_iter()));
    }
    Ok(rows.into_iter().map(describe).collect::<Vec<_>>().join("\n"))
}

fn describe(op: Op) -> String {
    let flags: Vec<_> =
        op.flags().iter_names().map(|(name, _)| name.to_ascii_lowercase().replace('_', " ")).collect();
    let mut text = format!("{}: {}\n", op.name(), flags.join(", "));
    let shape = op.shape();
    let slots = (0..).zip(shape.dst).map(|(index, slot)| (format!("result {index}"), slot));
    for (place, slot) in
        slots.chain((0..).zip(shape.src).map(|(index, slot)| (format!("source {index}"), slot)))
    {
        if slot.role != Role::Absent {
            _ = writeln!(text, "  {place}  {}", describe_slot(op, &place, slot));
        }
    }
    text.push('\n');
    for (processors, encoding) in
        processor_runs(|target| Some(describe_encoding(target.instruction_set().encoding(op)?, &target)))
    {
        _ = writeln!(text, "  {processors:20}{encoding}");
    }
    text
}

fn describe_slot(op: Op, place: &str, slot: Slot) -> String {
    let ty = format!("{:?}", slot.ty).to_ascii_lowercase();
    let kinds = [
        (Accepts::VGPR, "VGPR"),
        (Accepts::AGPR, "AGPR"),
        (Accepts::SGPR, "SGPR"),
        (Accepts::INLINE, "inline constant"),
        (Accepts::LITERAL, "literal"),
    ];
    let purpose = match (slot.role, place) {
        (Role::Immediate(syntax), _) => return format!("immediate ({syntax:?})").to_ascii_lowercase(),
        (Role::Tied, _) => "the result's old value",
        _ if op.is(Flags::SALU | Flags::VALU) => &kinds
            .iter()
            .filter(|kind| slot.accepts.contains(kind.0))
            .map(|kind| kind.1)
            .collect::<Vec<_>>()
            .join(", "),
        _ if op.is(Flags::EXPORT) || op.is(Flags::IMAGE) && op.is(Flags::ACCESSES_LDS) => "",
        (_, "source 0") => "address",
        (_, "source 2") if op.is(Flags::BUFFER | Flags::IMAGE) => "resource",
        (_, "source 2") if !op.is(Flags::DS) => "scalar address",
        (_, "source 3") if op.is(Flags::IMAGE) => "sampler",
        (_, "source 3") => "scalar offset",
        _ => "data",
    };
    format!("{ty:13}{purpose}").trim_end().into()
}

fn describe_encoding(encoding: &Encoding, target: &Target) -> String {
    let forms = [
        (Form::Vop3, "VOP3"),
        (Form::Sdwa, "SDWA"),
        (Form::Dpp16, "DPP16"),
        (Form::Dpp8, "DPP8"),
        (Form::Vop3Dpp16, "VOP3 DPP"),
        (Form::Dual, "VOPD"),
    ];
    let format = format!("{:?}", encoding.format).to_ascii_uppercase();
    let exists = |(form, name): &(Form, &str)| {
        encoding.has_form(*form, target) && !format.starts_with(name)
            || *form == Form::Dual && encoding.has(Traits::DUAL_Y | Traits::DUAL_Y3) && format != *name
    };
    let forms: Vec<_> = forms.into_iter().filter(exists).map(|form| form.1).collect();
    let also = if forms.is_empty() { String::new() } else { format!("; also {}", forms.join(", ")) };
    format!("{:26} {format} opcode {:#x}{also}", encoding.mnemonic(), encoding.opcode)
}
