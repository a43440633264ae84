//! Properties of the codec that hold for every row of the table and for any bytes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesmith_isa::{
    Accepts, Feature, Flags, Form, Format, Inst, Op, Operand, Processor, Role, Slot, Target, Traits, decode,
    encode, op, print, validate,
};

/// One target for each instruction set and wave size.
fn targets() -> Vec<Target> {
    let mut processors: Vec<_> = Processor::ALL.iter().collect();
    processors.sort_by_key(|processor| processor.instruction_set);
    processors.dedup_by_key(|processor| processor.instruction_set);
    let targets = processors.into_iter().map(Target::from_processor);
    targets
        .flat_map(|target| {
            [32, 64]
                .into_iter()
                .filter(move |size| target.supports_wave_size(*size))
                .map(move |size| target.with_wave_size(size))
        })
        .collect()
}

/// The row with plain registers in every slot, in its native form.
fn example(op: Op, target: &Target) -> Inst {
    let encoding = target.encoding(op).unwrap();
    let mut inst = Inst::new(op);
    let shape = encoding.shape();
    let format = encoding.format;
    let is_alu = encoding.is(Flags::SALU | Flags::VALU);
    inst.mem.gds = encoding.has(Traits::GDS_ONLY);
    inst.mem.lds = encoding.is(Flags::BUFFER) && encoding.is(Flags::ACCESSES_LDS);
    if encoding.is(Flags::IMAGE) && !wavesmith_isa::image::traces_ray(op) && !encoding.is(Flags::ACCESSES_LDS)
    {
        inst.image.dmask = if op.name().contains("cmpswap") { 3 } else { 1 };
        inst.image.dim = if op == op::IMAGE_MSAA_LOAD { 6 } else { 0 };
    }
    if matches!(format, Format::Vimage | Format::Vsample) && !encoding.is(Flags::ACCESSES_LDS) {
        inst.image.nsa_count = wavesmith_isa::image::address_parts(&inst, target).len() as u8 - 1;
    }
    let register = |slot: Slot, scalar: bool, index: u16, len: u8| match slot.accepts {
        _ if slot.ty == wavesmith_isa::OperandType::Mask => Operand::new(Operand::VCC_LO, len),
        _ if encoding.is(Flags::WAIT) && target.has(Feature::Gfx11Insts) => Operand::new(Operand::NULL, len),
        accepts if is_alu && accepts.contains(Accepts::AGPR) && !accepts.contains(Accepts::VGPR) => {
            Operand::agpr(32 * index, len)
        }
        accepts if is_alu && !accepts.contains(Accepts::VGPR) || scalar => Operand::sgpr(0, len),
        _ => Operand::vgpr(32 * index, len),
    };
    for index in 0..2 {
        let slot = encoding.dst(index, target);
        let len = if index == 0 { encoding.result_len(&inst, target) } else { target.mask_len() };
        if slot.is_value() && (!encoding.is(Flags::ATOMIC) || format == Format::Ds) {
            inst.dst[index] = register(slot, format == Format::Smem, 0, len);
        }
    }
    for (index, slot) in shape.src.into_iter().enumerate() {
        let len = encoding.source_len(index, &inst, target);
        let scalar = !is_alu
            && !matches!(format, Format::Ds | Format::Exp)
            && (index >= 2
                || format == Format::Smem
                || encoding.is(Flags::IMAGE) && encoding.is(Flags::ACCESSES_LDS));
        let operand = match slot.role {
            Role::Value if len == 0 || index == 2 && encoding.is(Flags::FLAT) => continue,
            Role::Value => register(slot, scalar, index as u16 + 1, len),
            Role::Tied => inst.dst[0],
            Role::Literal => Operand::new(if len == 2 { Operand::LITERAL64 } else { Operand::LITERAL }, len),
            _ => continue,
        };
        *if format == Format::Scaled && index >= 3 {
            &mut inst.matrix.scale[index - 3]
        } else {
            &mut inst.src[index]
        } = operand;
    }
    if format == Format::Vop3p
        && !encoding.is(Flags::MAI | Flags::WMMA)
        && !encoding.has(Traits::MATRIX_SCALE)
    {
        inst.alu.op_sel_hi = (1 << shape.source_count()) - 1;
    }
    inst
}

fn bytes_of(inst: &Inst, target: &Target) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(inst, target, &mut bytes).unwrap_or_else(|error| panic!("{target}: {error}: {inst:?}"));
    bytes
}

#[test]
fn every_row_decodes_to_itself_on_every_target() {
    for target in targets() {
        for op in Op::all().filter(|op| target.supports(*op)) {
            let mut inst = example(op, &target);
            let has_long_form =
                target.has_form(op, Form::Vop3) && target.format(op).is_some_and(Format::is_short_valu);
            for form in [Form::Native, Form::Vop3].into_iter().take(1 + usize::from(has_long_form)) {
                inst.form = form;
                assert_eq!(validate(&inst, &target), Ok(()), "{op:?} on {target}");
                let bytes = bytes_of(&inst, &target);
                assert_eq!(decode(&bytes, &target), Some((inst, bytes.len())), "{op:?} on {target}");
            }
        }
    }
}

#[test]
fn rows_are_found_by_name() {
    assert!(Op::all().all(|op| Op::from_name(op.name()) == Some(op)));
    let spelled = |cpu| {
        Target::new(cpu, "").unwrap().instruction_set().by_mnemonic("v_add_u32").map(|encoding| encoding.op)
    };
    assert_eq!(
        [spelled("gfx803"), spelled("gfx942"), spelled("gfx600")],
        [Some(op::V_ADD_CO_U32), Some(op::V_ADD_NC_U32), None]
    );
}

#[test]
fn an_instruction_stays_small() {
    assert!(size_of::<Inst>() <= 152, "{}", size_of::<Inst>());
}

fn check_bytes(bytes: &[u8], target: &Target) {
    let Some((inst, len)) = decode(bytes, target) else { return };
    assert!(len <= bytes.len() && len % 4 == 0);
    print(&inst, target, &mut String::new());
    if validate(&inst, target).is_ok() {
        let again = bytes_of(&inst, target);
        assert_eq!(decode(&again, target), Some((inst, again.len())), "{target}: {bytes:02x?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_decode_without_a_panic_and_stay_the_same_instruction(bytes in prop::collection::vec(any::<u8>(), 0..28)) {
        targets().iter().for_each(|target| check_bytes(&bytes, target));
    }

    /// Random bytes seldom make a valid instruction; a row with a few bits flipped often does.
    #[test]
    fn rows_with_any_fields_decode_to_themselves(row in 0..Op::COUNT as u16, flips in prop::collection::vec(0..160usize, 1..8)) {
        for target in targets().iter().filter(|target| target.supports(Op(row))) {
            let mut bytes = bytes_of(&example(Op(row), target), target);
            let bits = 8 * bytes.len();
            flips.iter().for_each(|flip| bytes[flip % bits / 8] ^= 1 << (flip % 8));
            bytes.extend(flips.iter().cycle().take(12).map(|flip| *flip as u8));
            check_bytes(&bytes, target);
        }
    }
}

#[test]
fn an_mfma_shape_fills_its_registers() {
    for op in Op::all().filter(|op| op.is(Flags::MFMA)) {
        let shape = op.matrix_shape().unwrap();
        let target = targets().into_iter().find(|target| target.supports(op)).unwrap();
        let registers = |rows: u8, columns: u8, bits: u32| {
            (u32::from(shape.blocks) * u32::from(rows) * u32::from(columns) * bits / (64 * 32)) as u8
        };
        let stored_depth = if shape.sparse { shape.depth / 2 } else { shape.depth };
        let [a, b] = shape.factors;
        assert_eq!(target.src_len(op, 0), registers(shape.rows, stored_depth, a.bits()), "{op:?}");
        assert_eq!(target.src_len(op, 1), registers(shape.depth, shape.columns, b.bits()), "{op:?}");
        assert_eq!(
            target.dst_len(op, 0),
            registers(shape.rows, shape.columns, shape.result.bits()),
            "{op:?}"
        );
    }
}
