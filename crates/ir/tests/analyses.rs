//! Dominators, loops, facts and the verifier, on bodies built by hand.

use wavesmith_ir::{Block, Body, Cfg, Dominators, Facts, Inst, Loops, Opcode, Type, Value, verify};

/// Empty blocks with these successors.
fn graph(successors: &[&[u32]]) -> (Body, Cfg) {
    let mut body = Body::default();
    let condition = body.push(Inst::new(Opcode::Undef, Type::I1, &[]));
    for targets in successors {
        let block = body.add_block();
        body.begin(block);
        let op = [Opcode::Unreachable, Opcode::Jump, Opcode::Branch][targets.len()];
        body.push(Inst::new(op, Type::VOID, &[condition][..targets.len() / 2]));
        body.end(block);
        targets.iter().for_each(|&target| body.push_edge(block, Block(target), &[], Value::NONE));
    }
    let mut cfg = Cfg::default();
    cfg.compute(&body);
    (body, cfg)
}

#[test]
fn a_diamond_in_nested_loops() {
    let (_, cfg) = graph(&[&[1], &[2], &[3, 4], &[5], &[5], &[2, 6], &[1, 7], &[]]);
    let mut dominators = Dominators::default();
    let mut loops = Loops::default();
    dominators.compute(&cfg);
    loops.compute(&cfg);
    assert_eq!(cfg.preds(Block(2)), [Block(1), Block(5)]);
    assert_eq!(
        (1..8).map(|block| dominators.idom(Block(block)).0).collect::<Vec<_>>(),
        [0, 1, 2, 2, 2, 5, 6]
    );
    assert!(dominators.dominates(Block(2), Block(7)) && !dominators.dominates(Block(3), Block(5)));
    assert_eq!((0..8).map(|block| loops.depth(Block(block))).collect::<Vec<_>>(), [0, 1, 2, 2, 2, 2, 1, 0]);
    let inner = loops[loops.loop_of(Block(4))];
    assert_eq!((inner.header, inner.last, loops[inner.parent].last), (Block(2), Block(5), Block(6)));
}

#[test]
fn common_dominators_along_a_chain_of_exits() {
    // Each even block goes on to the next, or leaves through the odd one after it.
    let successors: Vec<Vec<u32>> = (0..=80)
        .map(|block| if block % 2 == 0 && block < 80 { vec![block + 1, block + 2] } else { vec![] })
        .collect();
    let (_, cfg) = graph(&successors.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let mut dominators = Dominators::default();
    dominators.compute(&cfg);
    for (a, b) in (0..=80).flat_map(|a| (0..=80).map(move |b| (a, b))) {
        assert_eq!(dominators.common(Block(a), Block(b)).0, if a == b { a } else { a.min(b) & !1 });
    }
}

#[test]
fn ranges_and_zero_bits_sharpen_each_other() {
    let small = Facts::new(32, 0b11, 0, 1000);
    assert!(small.fits_unsigned(10) && !small.fits_unsigned(9) && small.fits_signed(11));
    assert_eq!(Facts::new(16, 0xff00, i64::MIN, i64::MAX), Facts::new(16, 0, 0, 255));
    let negative = Facts::new(8, 0, -3, -1);
    assert_eq!((negative.unsigned_min(), negative.unsigned_max()), (253, 255));
    assert_eq!((Facts::any(8).unsigned_min(), Facts::any(8).unsigned_max()), (0, 255));
}

#[test]
fn the_verifier_refuses_a_missing_edge_and_a_wrong_type() {
    let (mut body, _) = graph(&[&[1, 2], &[2], &[]]);
    assert_eq!(verify(&body), Ok(()));
    body[Value(0)].ty = Type::I32;
    assert_eq!(verify(&body), Err("`branch i32 undef` has the wrong types".into()));
    body.blocks[0].edge_count = 1;
    assert_eq!(verify(&body), Err("b0 is malformed".into()));
}
