//! Writes objects and reads them back.

use wavesmith_isa::{Os, Target};
use wavesmith_object::*;

const S_ENDPGM: [u8; 4] = 0xbfb0_0000u32.to_le_bytes();

fn relocation(offset: u64, kind: RelocationKind, symbol: SymbolId, addend: i64) -> Relocation {
    Relocation { offset, kind, symbol, addend }
}

fn with_kernel() -> Object {
    let mut object = Object::new(Target::new("gfx1100", "").unwrap(), Os::Hsa, 6);
    let helper = object.declare("helper", Binding::Local, Visibility::Default);
    object.add_function(helper, &S_ENDPGM, 4, &[]);
    let kernel = object.declare("k", Binding::Global, Visibility::Default);
    object.add_function(kernel, &S_ENDPGM, Object::KERNEL_ALIGN, &[]);
    let kind = ArgumentKind::Pointer { space: 1, align: 1 };
    let arguments = vec![Argument { name: "true", size: 8, kind, ..Argument::default() }];
    let mut metadata = KernelMetadata { arguments, max_flat_workgroup_size: 64, ..KernelMetadata::default() };
    let kernarg_size = metadata.add_hidden_arguments(Hidden::at(83), 6);
    let mut descriptor = KernelDescriptor { kernarg_size, ..KernelDescriptor::default() };
    descriptor.set(Field::WAVE32, true);
    descriptor.set(Field::PRELOAD_OFFSET, 3u32);
    object.add_kernel(kernel, &descriptor, &metadata);
    object
}

fn address(object: &Object, name: &str) -> u64 {
    object.address_of(&object[object.find_symbol(name).unwrap()])
}

#[test]
fn a_linked_descriptor_points_at_its_kernel_with_no_dynamic_relocation() {
    let linked = Object::read(&with_kernel().write_hsaco().unwrap()).unwrap();
    let (name, symbol, descriptor) = linked.kernels().next().unwrap();
    assert_eq!((name, symbol.offset), ("k", 0));
    let entry = linked.address_of(symbol).wrapping_add_signed(descriptor.entry_offset);
    assert_eq!((entry, entry % 256), (address(&linked, "k"), 0));
    assert_eq!(descriptor.to_bytes()[56..60], [0, 4, 0x80, 1]);
    assert!(linked.sections.iter().all(|section| section.relocations.is_empty()));
}

#[test]
fn a_relocatable_object_links_to_the_same_code_after_reading() {
    let object = with_kernel();
    let read = Object::read(&object.write_relocatable()).unwrap();
    assert_eq!(read.write_hsaco(), object.write_hsaco());
}

#[test]
fn metadata_lists_hidden_arguments_after_the_explicit_ones() {
    let document = with_kernel().metadata_document().unwrap().unwrap();
    let kernel = &document.get("amdhsa.kernels").unwrap().items()[0];
    assert_eq!(kernel.get(".kernarg_segment_size").unwrap().as_u64(), Some(264));
    let last = kernel.get(".args").unwrap().items().last().unwrap();
    assert_eq!(
        last.to_string(),
        ".offset:         88\n.size:           8\n.value_kind:     hidden_hostcall_buffer\n"
    );
    assert!(document.to_string().contains("        .name:           !str \"true\"\n"));
    assert_eq!(Document::decode(&document.encode()), Ok(document));
}

#[test]
fn only_stored_addresses_and_undefined_symbols_are_left_to_the_loader() {
    use RelocationKind::*;
    let mut object = with_kernel();
    let [code, pointer, zeros, outside] = ["code", "pointer", "zeros", "outside"]
        .map(|name| object.declare(name, Binding::Global, Visibility::Default));
    let data = object.section_named(".data", SectionKind::Data);
    let bss = object.section_named(".bss", SectionKind::Zero);
    object.add_data(zeros, bss, &[], 4096, 16, &[]);
    object.add_data(pointer, data, &[], 8, 8, &[relocation(0, Abs64, zeros, 12)]);
    object.add_function(
        code,
        &[0; 8],
        4,
        &[relocation(0, Rel32Lo, zeros, 4), relocation(4, GotPcRel32Lo, outside, 0)],
    );

    let linked = Object::read(&object.write_hsaco().unwrap()).unwrap();
    let section = |name| linked.sections.iter().find(|section| section.name == name).unwrap();
    let field =
        |at: usize| u64::from(u32::from_le_bytes(*section(".text").bytes[260 + at..].first_chunk().unwrap()));
    assert_eq!(address(&linked, "code") + field(0), address(&linked, "zeros") + 4);
    assert_eq!(address(&linked, "code") + 4 + field(4), section(".got").address);
    assert_eq!(
        section(".got").relocations,
        [relocation(0, Abs64, linked.find_symbol("outside").unwrap(), 0)]
    );
    let stored = relocation(0, Relative64, SymbolId::NONE, address(&linked, "zeros") as i64 + 12);
    assert_eq!(section(".data").relocations, [stored]);

    object[SectionId::TEXT].relocations[0].symbol = outside;
    assert_eq!(object.write_hsaco(), Err(Error::Undefined("outside".into())));
}

#[test]
fn damaged_files_are_errors() {
    let bytes = with_kernel().write_hsaco().unwrap();
    assert_eq!(Object::read(b"define void @f()").unwrap_err(), Error::NotCodeObject);
    assert!((0..bytes.len()).all(|len| Object::read(&bytes[..len]).is_err()));

    // In a section's header, the type `SHT_PROGBITS` and the flags of code; type 8 is `SHT_NOBITS`.
    let mut hollow = bytes;
    let code_header = [1, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0];
    let at = hollow.windows(code_header.len()).rposition(|window| window == code_header).unwrap();
    hollow[at] = 8;
    assert_eq!(
        Object::read(&hollow).unwrap_err(),
        Error::Damaged(".text has no contents in the file".into())
    );
}
